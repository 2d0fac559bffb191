"""The user's own decisions about names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..errors import InputError
from ..records import Override, normalise
from .groups import Groups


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
        classes = self._classes()
        for a, b in self.different:
            if normalise(a) in classes and classes[normalise(a)] == classes.get(normalise(b)):
                raise InputError(f"the overrides make {a!r} and {b!r} both the same and different: drop one")

    def _classes(self) -> dict[str, str]:
        """For each name in `same`, the first of all the names that it equals."""
        names = sorted({normalise(name) for pair in self.same for name in pair})
        index, groups = {name: i for i, name in enumerate(names)}, Groups(len(names))
        for a, b in self.same:
            groups.join(index[normalise(a)], index[normalise(b)], "")
        return {names[member]: names[members[0]] for members in groups.members() for member in members}

    def about(self, names: Iterable[str]) -> tuple[Override, ...]:
        """Those that bear on any of these names."""
        listed = [(kind, a, b) for kind in ("same", "different") for a, b in getattr(self, kind)]
        classes = self._classes()
        wanted = {classes.get(name, name) for name in map(normalise, names)} if listed else set()
        return tuple(o for o in listed if any(classes.get(n, n) in wanted for n in map(normalise, o[1:])))

    def added(self, earlier: Iterable[Override]) -> Overrides:
        """These, and each of the earlier ones that does not contradict them."""
        found = self
        for kind, *pair in earlier:
            with suppress(InputError):
                found = replace(found, **{kind: [*getattr(found, kind), pair]})
        return found

    def apply(self, groups: Groups, names: Iterable[Iterable[str]]) -> None:
        """Set the bans and make the joins, before any other join. `names` has the names of each member."""
        classes, holders = self._classes(), defaultdict(list)
        for member, own in enumerate(names) if self.same or self.different else ():
            for name in map(normalise, own):
                holders[classes.get(name, name)].append(member)
        for pair in self.different:
            sides = [classes.get(name, name) for name in map(normalise, pair)]
            for side in sides:
                for member in holders[side]:
                    groups.of[member].bans[pair] = member if sides[0] == sides[1] else side
        for name in sorted(set(classes.values())):
            for member in holders[name][1:]:
                groups.join(holders[name][0], member, "your override", forced=True)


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
