"""What a rule decides, and how it finds the few names worth comparing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass

from .forms import Form

MAX_BLOCK = 40  # a key that more names share tells too little to be worth the comparisons


@dataclass(frozen=True, slots=True)
class Proposal:
    """`form` is another name for one of `candidates`. It is joined if they turn out to be one entity.

    If they do not, `favoured` are those that the text points to. An `unsure` proposal is only ever
    put to a judge. A `stated` one was read from the text, and may join names that look unlike.
    """

    form: Form
    candidates: Sequence[Form]
    reason: str
    favoured: Sequence[Form] = ()
    unsure: bool = False
    stated: bool = False


class Blocks:
    """Forms filed under keys, so that no rule compares all pairs. Naming the `wanted` keys saves memory."""

    def __init__(
        self,
        forms: Iterable[Form],
        keys: Callable[[Form], Iterable[Hashable]],
        wanted: Set[Hashable] | None = None,
    ) -> None:
        self._blocks = defaultdict(list)
        for form in forms:
            for key in set(keys(form)):
                if wanted is None or key in wanted:
                    self._blocks[key].append(form)

    def find(self, *keys: Hashable) -> list[Form]:
        """The forms under any of the keys, or none if they are too many."""
        blocks = [self._blocks.get(key, ()) for key in keys]
        if sum(map(len, blocks)) > MAX_BLOCK:
            return []
        return list(dict.fromkeys(form for block in blocks for form in block))
