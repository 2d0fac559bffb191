"""The options that `Endpoint` and `LocalModel` share."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError, require_count
from ..records import make_id
from .address import Address
from .base import Model

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh")


@dataclass(kw_only=True, eq=False, repr=False)
class ServedModel(Model):
    """A model behind an OpenAI-compatible server. `Endpoint` explains the options."""

    address: Address = field(init=False)
    temperature: float = 0.0
    seed: int = 0
    effort: str | None = None
    max_tokens: int | None = None
    timeout: float = 300.0
    check_model: bool = True
    options: Mapping[str, Any] = field(default_factory=dict)

    def _check_options(self) -> None:
        if self.max_tokens is not None:
            require_count("max_tokens", self.max_tokens)
        if self.temperature < 0 or self.timeout <= 0:
            raise InputError("temperature must not be negative, and timeout must be above zero")
        if self.effort not in (None, *EFFORTS):
            raise InputError(f"effort must be one of {', '.join(EFFORTS)}, not {self.effort!r}")
        self.options = dict(self.options or {})

    @property
    def sampling(self) -> str:
        """The settings that shape a reply, for the cache's key. Those not set add nothing to it."""
        settings: list[Any] = [self.temperature, self.seed, self.max_tokens, self.options]
        if self.effort:
            settings.append(self.effort)
        if self.address.routing:
            settings.append(make_id(*self.address.routing))
        if not self.check_model:
            settings.append("any model")
        return json.dumps(settings, sort_keys=True)
