"""Whether the model that answered is the one that was asked for."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

from ..errors import ModelError, log
from .address import Address

# These serve a name with the model of that name, and know no deployments.
SELF_HOSTED = ("llama.cpp", "vllm", "ollama")
_ROUTER = re.compile(r"\bauto\b|router", re.IGNORECASE)
_SNAPSHOT = re.compile(r"([-@_](\d{3,}|\d\d(?=-)|(?<=\d-)\d\d|(?<=\d-)v\d+|preview|latest))+")


@dataclass(frozen=True)
class Listing:
    """A server's `entry` for the chosen model, and all the `entries` that it lists, by name."""

    entry: Mapping[str, Any]
    entries: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.entry["id"])

    @property
    def is_listed(self) -> bool:
        return self.name in self.entries

    @property
    def choices(self) -> str:
        names = [*self.entries]
        return ", ".join(names if len(names) <= 8 else [*names[:8], "..."])


def aliases(entry: Mapping[str, Any]) -> list[str]:
    listed = entry.get("aliases")
    return [str(alias) for alias in listed] if isinstance(listed, list) else []


def same_model(one: str, other: str) -> bool:
    """Whether two names differ only by an owner or folder, a snapshot's date, or a tag such as `:nitro`."""
    shorter, longer = sorted(map(_bare, (one, other)), key=len)
    if ":" in longer and ":" not in shorter:
        return same_model(shorter, longer.partition(":")[0])
    if ":" in shorter and ":" not in longer:
        return same_model(shorter.partition(":")[0], longer)
    rest = longer.removeprefix(shorter)
    return longer.startswith(shorter) and (not rest or bool(_SNAPSHOT.fullmatch(rest)))


def _bare(name: str) -> str:
    name = PureWindowsPath(name).name.lower()
    return re.sub(r"(\.gguf|[-:]latest)$", "", name).replace(".", "-")


class Attribution:
    """Checks the model's name in each reply of one session."""

    def __init__(self, address: Address, listing: Listing, kind: str = "other") -> None:
        self._address = address
        self._listing = listing
        self._kind = kind
        self._answered_as_itself = False
        self._accepted: set[str] = set()
        root = listing.entry.get("root")  # vLLM lists one model under each of its names
        twins = [name for name, entry in listing.entries.items() if root and entry.get("root") == root]
        self._names = [listing.name, *aliases(listing.entry), *twins]

    def check(self, answered: object) -> None:
        """Stop the build if `answered` is another model, and the name that was asked is no stand-in."""
        name = self._listing.name
        if not isinstance(answered, str) or not answered or answered in self._accepted:
            return
        shown = self._address.hide(answered)
        if any(same_model(known, answered) for known in self._names):
            self._answered_as_itself = True
        elif _ROUTER.search(name) and self._kind not in SELF_HOSTED:
            pass
        elif self._answered_as_itself or not self._may_stand_for(answered):
            raise ModelError(
                f"{self._address} was asked for {name!r}, but {shown!r} answered; "
                "name that model, or set check_model=False if the server may choose"
            )
        elif not self._address.is_azure:
            log.warning(f"{self._address} answers for {name!r} with {shown!r}")
        self._accepted.add(answered)

    def _may_stand_for(self, answered: str) -> bool:
        """Whether the name may be a deployment, or a gateway's alias for a model that it does not list."""
        listing = self._listing
        if self._kind in SELF_HOSTED:
            return False
        if not listing.is_listed or self._kind == "openai" or self._address.is_azure:
            return True
        if listing.name.endswith("-latest"):
            return True
        return len(listing.entries) > 1 and not any(same_model(name, answered) for name in listing.entries)
