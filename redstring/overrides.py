"""The user's own decisions about names."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from rapidfuzz import fuzz, process

from .errors import InputError
from .records import Override, normalise


@dataclass(frozen=True)
class Overrides:
    """Pairs of names that are, or are not, one entity, whatever the rules and the model say.

    Case and spacing are ignored.

    Args:
        same: Pairs of names that are one entity.
        different: Pairs of names that are two. A name that is different from itself is not joined across
            types or documents.

    >>> overrides = rs.Overrides(same=[("Old Toby", "Tobias Renwick")])
    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), overrides=overrides)
    """

    same: Sequence[tuple[str, str]] = ()
    different: Sequence[tuple[str, str]] = ()

    def __post_init__(self) -> None:
        for setting in ("same", "different"):
            object.__setattr__(self, setting, _pairs(setting, getattr(self, setting)))
        for a, b in self.different:
            if normalise(a) in self._keys and self.key(a) == self.key(b):
                raise InputError(f"the overrides make {a!r} and {b!r} both the same and different: drop one")

    @cached_property
    def _keys(self) -> dict[str, str]:
        """For each name in `same`, the first of all the names that it equals."""
        equals: dict[str, set[str]] = {}
        for pair in self.same:
            group = {other for name in map(normalise, pair) for other in equals.get(name, {name})}
            equals |= dict.fromkeys(group, group)
        return {name: min(group) for name, group in equals.items()}

    def classes(self) -> dict[str, str]:
        """For each name in `same`, its `key`."""
        return self._keys

    def key(self, name: str) -> str:
        """A text that is equal for all the names that these overrides make one.

        Args:
            name: Any name.
        """
        return self._keys.get(normalise(name), normalise(name))

    def about(self, names: Iterable[str]) -> tuple[Override, ...]:
        """The overrides that bear on some names, each as "same" or "different" and its pair.

        Args:
            names: The names and aliases of a document's entities.
        """
        listed = [(kind, a, b) for kind in ("same", "different") for a, b in getattr(self, kind)]
        wanted = set(map(self.key, names)) if listed else set()
        return tuple((kind, a, b) for kind, a, b in listed if self.key(a) in wanted or self.key(b) in wanted)

    def unmatched(self, names: Iterable[str]) -> dict[str, str]:
        """Each name in the overrides that matches nothing, with the nearest name, or "" if there is none.

        Args:
            names: The names and aliases of all the entities that the overrides could apply to.

        >>> rs.Overrides(same=[("Boz", "Charles Dikens")]).unmatched(["Boz", "Charles Dickens"])
        {'Charles Dikens': 'Charles Dickens'}
        """
        known = {normalise(name): name for name in sorted(names)}
        nearest = {}
        for name in chain(*self.same, *self.different):
            if normalise(name) not in known:
                match = process.extractOne(name, known, scorer=fuzz.ratio, processor=normalise)
                nearest[name] = match[0] if match else ""
        return nearest

    def added(self, earlier: Iterable[Override]) -> Overrides:
        """These, and each of the earlier ones that does not contradict them.

        Args:
            earlier: Overrides as `about` gives them.
        """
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
