"""Finding likely names without a model."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..records import UNTYPED


class Spot(NamedTuple):
    """A likely name at `text[start:end]`, and a guess at its type."""

    start: int
    end: int
    name: str
    type: str


def spot(text: str, terms: Iterable[str] = ()) -> list[Spot]:
    """Every likely name in a whole document, in order and without overlaps. `terms` are always spotted."""
    pattern = "|".join([*map(re.escape, terms), r"[A-Z]\w+(?: [A-Z]\w+)*"])
    return [Spot(*m.span(), m[0], UNTYPED) for m in re.finditer(pattern, text)]
