"""The user's own decisions about names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from .errors import InputError
from .records import Override, normalise


@dataclass(frozen=True)
class Overrides:
    """Pairs of names that are, or are not, one entity, whatever the rules and the model say.

    Case and spacing are ignored. A name `different` from itself is not joined across types or documents.

    >>> Overrides(same=[("Boz", "Charles Dickens")], different=[("Holt", "Anna Holt")])
    """

    same: Sequence[tuple[str, str]] = ()
    different: Sequence[tuple[str, str]] = ()

    def __post_init__(self) -> None:
        for setting in ("same", "different"):
            object.__setattr__(self, setting, _pairs(setting, getattr(self, setting)))
        classes = self.classes()
        for a, b in self.different:
            if normalise(a) in classes and classes[normalise(a)] == classes.get(normalise(b)):
                raise InputError(f"the overrides make {a!r} and {b!r} both the same and different: drop one")

    def classes(self) -> dict[str, str]:
        """For each name in `same`, the first of all the names that it equals."""
        equals: dict[str, set[str]] = {}
        for pair in self.same:
            group = {other for name in map(normalise, pair) for other in equals.get(name, {name})}
            equals |= dict.fromkeys(group, group)
        return {name: min(group) for name, group in equals.items()}

    def about(self, names: Iterable[str]) -> tuple[Override, ...]:
        """Those that bear on any of these names."""
        listed = [(kind, a, b) for kind in ("same", "different") for a, b in getattr(self, kind)]
        classes = self.classes()
        wanted = {classes.get(name, name) for name in map(normalise, names)} if listed else set()
        return tuple(o for o in listed if any(classes.get(n, n) in wanted for n in map(normalise, o[1:])))

    def added(self, earlier: Iterable[Override]) -> Overrides:
        """These, and each of the earlier ones that does not contradict them."""
        found = self
        for kind, *pair in earlier:
            with suppress(InputError):
                found = replace(found, **{kind: [*getattr(found, kind), pair]})
        return found


def _pairs(setting: str, pairs: object) -> tuple[tuple[str, str], ...]:
    problem = f'{setting} must be a list of pairs of names, such as [("Boz", "Charles Dickens")]'
    if isinstance(pairs, str | Mapping) or not isinstance(pairs, Iterable):
        raise InputError(f"{problem}, not {pairs!r:.60}")
    checked = []
    for pair in pairs:
        two = isinstance(pair, tuple | list) and len(pair) == 2
        if not two or not all(isinstance(name, str) and name.strip() for name in pair):
            raise InputError(f"{problem}, but it holds {pair!r:.60}")
        checked.append((pair[0], pair[1]))
    return tuple(checked)


NO_OVERRIDES = Overrides()
