"""Whether the model that answered is the one that was asked for."""

import re
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from ..errors import ModelError, log
from .address import Address
from .discovery import Listing, aliases

SELF_HOSTED = ("llama.cpp", "vllm", "ollama")  # these know no deployments or routers
_AZURE = r"\.azure\.|/openai/deployments/"
_SNAPSHOT = r"([-@_](\d{3,}|\d\d(?=-)|(?<=\d-)\d\d|(?<=\d-)v\d+|preview|latest))*"  # such as -2024-08-06


def same_model(one: str, other: str) -> bool:
    """Whether two names differ only by an owner or folder, a snapshot's date, or a tag such as `:nitro`."""
    names = [_bare(one), _bare(other)]
    if not all(":" in name for name in names):
        names = [name.partition(":")[0] for name in names]
    shorter, longer = sorted(names, key=len)
    return bool(re.fullmatch(re.escape(shorter) + _SNAPSHOT, longer))


def _bare(name: str) -> str:
    return re.sub(r"(\.gguf|[-:]latest)$", "", PureWindowsPath(str(name)).name.lower()).replace(".", "-")


@dataclass
class Attribution:
    """Checks the model's name in each reply of one session."""

    address: Address
    listing: Listing
    kind: str = "other"
    accepted: set[str] = field(default_factory=set)

    def check(self, answered: object) -> None:
        """Stop the build if `answered` is another model, and the name that was asked is no stand-in."""
        if not isinstance(answered, str) or not answered or answered in self.accepted:
            return
        name = self.listing.name
        is_router = self.kind not in SELF_HOSTED and re.search(r"(?i)\bauto\b|router", name)
        if not is_router and not self._is_itself(answered):
            said = f"{self.address} was asked for {name!r}, but {self.address.hide(answered)!r} answered"
            has_azures_sign = "api-key" in self.address.headers or re.search(_AZURE, str(self.address))
            is_azure = has_azures_sign and self.kind not in SELF_HOSTED
            if any(map(self._is_itself, self.accepted)) or not (is_azure or self._may_stand_for(answered)):
                raise ModelError(
                    f"{said}; name that model, or set check_model=False if the server may choose"
                )
            if not is_azure:  # where every name is a deployment's
                log.warning(said)
        self.accepted.add(answered)

    def _is_itself(self, answered: str) -> bool:
        listing = self.listing
        root = listing.entry.get("root")  # vLLM lists one model under each of its names
        twins = [name for name, entry in listing.entries.items() if root and entry.get("root") == root]
        return any(same_model(name, answered) for name in [listing.name, *aliases(listing.entry), *twins])

    def _may_stand_for(self, answered: str) -> bool:
        """Whether the name may be a deployment, or a gateway's alias for a model that it does not list."""
        listing = self.listing
        if self.kind in SELF_HOSTED:
            return False
        if not listing.entry or self.kind == "openai" or listing.name.endswith("-latest"):
            return True
        return len(listing.entries) > 1 and not any(same_model(name, answered) for name in listing.entries)
