"""What a user can set about extraction."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from .errors import InputError, require_count
from .models.base import Server
from .records import UNTYPED

DEFAULT_TYPES = ("person", "organization", "place", "work", "event", "concept")
DEFAULT_CONCURRENCY = {
    "ollama": 1,
    "rules": 1,
    "function": 1,
}  # for "auto" on a server that does not tell its slots
UNKNOWN_SERVER_CONCURRENCY = 8
CHOICES = {
    "schedule": ("wavefront", "rolling"),
    "carryover": ("recent", "indexed", "none"),
    "replies": ("open", "compact"),
}


@dataclass(frozen=True)
class Settings:
    """The keyword arguments of `ExtractionPipeline`, `build_graph` and `plan`; see docs/extraction.md."""

    chunk_size: int = 3000
    overlap: int | None = None  # 200, or a quarter of a small chunk
    concurrency: Any = 1  # a number, or "auto"
    schedule: str = "wavefront"
    lag: int | None = None  # 2 × (concurrency − 1)
    carryover: str = "recent"
    carryover_size: int = 32
    gleaning: int = 0
    replies: str = "open"
    entity_types: Sequence[str] = ()
    relations: Sequence[str] = ()
    terms: Sequence[str] | Mapping[str, str] = ()
    prompt: str = ""  # in place of the built-in instructions
    instructions: str = ""
    repeat: int = 0
    apart: Sequence[str] = field(default=(), repr=False)  # names that must keep their own spelling

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Settings:
        known = [setting.name for setting in fields(cls)]
        for name in keywords.keys() - known:
            hint = "".join(f"; did you mean {close}?" for close in get_close_matches(name, known, 1))
            raise InputError(f"there is no setting {name!r}{hint}")
        return cls(**keywords)

    def __post_init__(self) -> None:
        require_count("chunk_size", self.chunk_size, 20)
        if self.concurrency != "auto":
            require_count('concurrency, unless it is "auto",', self.concurrency)
        for name in ("overlap", "lag", "carryover_size", "repeat"):
            if getattr(self, name) is not None or name in ("carryover_size", "repeat"):
                require_count(name, getattr(self, name), 0)
        require_count("gleaning", int(self.gleaning) if isinstance(self.gleaning, bool) else self.gleaning, 0)
        if self.overlap and self.overlap > self.chunk_size // 2:
            raise InputError(f"overlap {self.overlap} is more than half of chunk_size {self.chunk_size}")
        if self.lag is not None and self.schedule != "rolling":
            raise InputError('lag applies only to schedule="rolling"')
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be {' or '.join(choices)}, not {value!r}")
        for name in ("prompt", "instructions"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"{name} must be text, not {getattr(self, name)!r:.60}")
        for name in ("entity_types", "relations", "terms"):
            object.__setattr__(self, name, _phrases(name, getattr(self, name)))

    def resolved(self, server: Server) -> Settings:
        """These settings with every default that depends on another, or on the model, filled in."""
        guess = DEFAULT_CONCURRENCY.get(server.kind, UNKNOWN_SERVER_CONCURRENCY)
        concurrency = server.slots or guess if self.concurrency == "auto" else self.concurrency
        return replace(
            self,
            concurrency=concurrency,
            overlap=min(200, self.chunk_size // 4) if self.overlap is None else self.overlap,
            lag=2 * (concurrency - 1) if self.lag is None and self.schedule == "rolling" else self.lag,
        )

    @cached_property
    def glossary(self) -> dict[str, str]:
        return dict(self.terms) if isinstance(self.terms, Mapping) else dict.fromkeys(self.terms, UNTYPED)

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The types that a model may give."""
        typed = (type for type in self.glossary.values() if type != UNTYPED)
        return tuple(dict.fromkeys([*(self.entity_types or DEFAULT_TYPES), *typed, UNTYPED]))


def _phrases(name: str, value: Any) -> Any:
    if isinstance(value, str) or not isinstance(value, Iterable | None):
        raise InputError(f"{name} must be a list of strings, such as [{value!r}]")
    typed = dict(value) if name == "terms" and isinstance(value, Mapping) else {}
    phrases = () if value is None else tuple(value)
    if not all(isinstance(text, str) and text.strip() for text in (*phrases, *typed.values())):
        raise InputError(f"{name} must hold only strings that are not empty")
    # A set has no order of its own, and the prompt must be the same in every run.
    return typed or (tuple(sorted(phrases)) if isinstance(value, set | frozenset) else phrases)
