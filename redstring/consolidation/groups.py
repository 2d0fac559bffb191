"""Groups that grow by joins, under guards that hold for all their members."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from ..overrides import Overrides
from ..records import normalise
from .names import Person


@dataclass(eq=False, slots=True)
class Group:
    members: list[int]
    traits: dict[Hashable, Hashable] = field(default_factory=dict)
    bans: dict[Hashable, Hashable] = field(default_factory=dict)
    people: set[Person] = field(default_factory=set)


def differ(first: Mapping, second: Mapping) -> bool:
    """Whether the two have a key in common with different values."""
    small, large = sorted((first, second), key=len)
    return any(large.get(key, value) != value for key, value in small.items())


class Groups:
    """A partition of `range(count)`.

    Two groups stay apart if they differ in a trait or hold clashing names of people. A forced join
    overrules both, but never a ban, which is a trait that the user set.
    """

    def __init__(self, count: int) -> None:
        self.of = [Group([index]) for index in range(count)]
        self._joins: dict[int, list[tuple[int, str]]] = defaultdict(list)

    def allows(self, a: int, b: int, renamed: bool = False) -> bool:
        """`renamed` says that the text gives one as another name of the other, so their words may clash."""
        first, second = self.of[a], self.of[b]
        if first is second:
            return True
        if differ(first.bans, second.bans) or differ(first.traits, second.traits):
            return False
        return renamed or not any(p.clashes(q) for p in first.people for q in second.people)

    def join(self, a: int, b: int, reason: str, *, renamed: bool = False, forced: bool = False) -> None:
        """Join two members' groups, if the guards allow it."""
        small, large = sorted((self.of[a], self.of[b]), key=lambda group: len(group.members))
        if small is large or differ(small.bans, large.bans) or not (forced or self.allows(a, b, renamed)):
            return
        large.members += small.members
        large.traits |= small.traits
        large.bans |= small.bans
        large.people |= small.people
        for member in small.members:
            self.of[member] = large
        self._joins[a].append((b, reason))
        self._joins[b].append((a, reason))

    def obey(self, overrides: Overrides, names: Iterable[Iterable[str]]) -> None:
        """Set the user's bans and make their joins, before any other. `names` has each member's names."""
        classes, holders = overrides.classes(), defaultdict(list)
        for member, own in enumerate(names) if overrides.same or overrides.different else ():
            for name in map(normalise, own):
                holders[classes.get(name, name)].append(member)
        for pair in overrides.different:
            sides = [classes.get(name, name) for name in map(normalise, pair)]
            for side in sides:
                for member in holders[side]:
                    self.of[member].bans[pair] = member if sides[0] == sides[1] else side
        for name in sorted(set(classes.values())):
            for member in holders[name][1:]:
                self.join(holders[name][0], member, "your override", forced=True)

    def members(self) -> list[list[int]]:
        return [sorted(group.members) for group in dict.fromkeys(self.of)]

    def reasons(self, head: int) -> dict[int, str]:
        """For each other member of a group, the reason for the first join on its way to `head`."""
        reasons, queue = {}, [head]
        for member in queue:
            for other, reason in self._joins.get(member, ()):
                if other != head and other not in reasons:
                    reasons[other] = reason
                    queue.append(other)
        return reasons
