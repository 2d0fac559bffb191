"""The models that a server lists, and whether the one that answered is the one that was asked for."""

import re
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

from ..errors import ModelError, log
from .address import Address
from .base import SELF_HOSTED
from .http import pick

_SNAPSHOT = r"([-@_](\d{3,}|\d\d(?=-)|(?<=\d-)\d\d|(?<=\d-)v\d+|preview|latest))*"  # such as -2024-08-06


@dataclass
class Listing:
    """The `name` of the chosen model, and the `entries` that the server lists, by name."""

    address: Address
    name: str
    entries: dict[str, Any]
    accepted: set[str] = field(default_factory=set)  # the names that replies have come under

    @property
    def entry(self) -> dict[str, Any]:
        """Empty if the chosen model is not listed."""
        return self.entries.get(self.name, {})

    @property
    def advice(self) -> str:
        """What to tell a user whose name for the model is missing or refused."""
        if self.entry or not self.entries:
            return "check the address and the model's name"
        names = list(self.entries)
        if len(names) > 8:
            names[8:] = ["..."]
        problem = f"no model {self.name!r}" if self.name else "several models"
        return f"it has {problem}; name one of: {', '.join(names)}"

    def check(self, answered: object, kind: str = "other") -> None:
        """Stop the build if `answered` is another model, and the name that was asked is no stand-in."""
        if not isinstance(answered, str) or not answered or answered in self.accepted:
            return
        is_hosted = kind not in SELF_HOSTED  # the others know no routers, deployments or aliases
        is_router = is_hosted and re.search(r"(?i)\bauto\b|router", self.name)
        if not is_router and not self._is_itself(answered):
            said = f"{self.address} was asked for {self.name!r}, but {self.address.hide(answered)!r} answered"
            is_stand_in = is_hosted and (
                self.address.is_azure or kind == "openai" or self._is_alias(answered)
            )
            if not is_stand_in or any(map(self._is_itself, self.accepted)):
                raise ModelError(
                    f"{said}; name that model, or set check_model=False if the server may choose"
                )
            if not self.address.is_azure:  # where every name is a deployment's
                log.warning(said)
        self.accepted.add(answered)

    def _is_itself(self, answered: str) -> bool:
        root = self.entry.get("root")  # vLLM lists one model under each of its names
        twins = [name for name, entry in self.entries.items() if root and entry.get("root") == root]
        return any(_same_model(name, answered) for name in [self.name, *aliases(self.entry), *twins])

    def _is_alias(self, answered: str) -> bool:
        """Whether the name may be a deployment, or a gateway's name for a model that it does not list."""
        if not self.entry or self.name.endswith("-latest"):
            return True
        return len(self.entries) > 1 and not any(_same_model(name, answered) for name in self.entries)


def aliases(entry: object) -> list[str]:
    return pick(entry, list, "aliases") or []


def _same_model(*pair: str) -> bool:
    """Whether two names differ only by an owner or folder, a snapshot's date, or a tag such as `:nitro`."""
    names = [PureWindowsPath(str(name)).name.lower() for name in pair]
    names = [re.sub(r"(\.gguf|[-:]latest)$", "", name).replace(".", "-") for name in names]
    if not all(":" in name for name in names):
        names = [name.partition(":")[0] for name in names]
    shorter, longer = sorted(names, key=len)
    return bool(re.fullmatch(re.escape(shorter) + _SNAPSHOT, longer))
