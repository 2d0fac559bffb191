"""Groups that grow by joins, under guards that hold for all their members."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping

from ..overrides import Overrides


class Groups:
    """A partition of `range(count)`, in which `of[member]` is the number of a member's group.

    A group has the marks of all its members, such as `{"gender": "f"}`. Two groups that have different values
    for one mark are never joined, so no third name can bridge two that must stay apart.
    """

    def __init__(self, count: int) -> None:
        self.of = list(range(count))
        self._members: dict[int, list[int]] = {}  # of the groups that have several
        self._marks: dict[int, dict[Hashable, Hashable]] = {}
        self._joins: dict[int, dict[int, str]] = defaultdict(dict)

    def mark(self, member: int, marks: Mapping) -> None:
        if marks:
            self._marks.setdefault(self.of[member], {}).update(marks)

    def allows(self, a: int, b: int) -> bool:
        few, many = sorted((self._marks.get(self.of[member], {}) for member in (a, b)), key=len)
        return all(many.get(mark, value) == value for mark, value in few.items())

    def join(self, a: int, b: int, reason: str) -> None:
        """Join two members' groups, if their marks allow it."""
        if self.of[a] == self.of[b] or not self.allows(a, b):
            return
        small, large = sorted((self.of[a], self.of[b]), key=lambda group: len(self._members.get(group, ())))
        moved = self._members.pop(small, [small])
        self._members.setdefault(large, [large]).extend(moved)
        for member in moved:
            self.of[member] = large
        self.mark(large, self._marks.pop(small, {}))
        self._joins[a][b] = reason
        self._joins[b][a] = reason

    def obey(self, overrides: Overrides, names: Iterable[Iterable[str]]) -> None:
        """Do as the user says, before any other mark or join. `names` has each member's names."""
        if not overrides.listed:
            return
        holders = defaultdict(list)
        for member, own in enumerate(names):
            for key in overrides.keys_of(own):
                holders[key].append(member)
        for pair in overrides.different:
            sides = set(map(overrides.key, pair))
            for side in sides:
                for member in holders[side]:
                    # A name that is different from itself keeps all its holders apart.
                    self.mark(member, {pair: side if len(sides) == 2 else member})
        for key in sorted(set(overrides.classes().values())):
            for member in holders[key]:
                self.join(holders[key][0], member, "your override")

    def members(self) -> Iterator[list[int]]:
        """Each group's members in order, and the groups in order of their first."""
        return (sorted(self._members.get(group, [group])) for group in dict.fromkeys(self.of))

    def reasons(self, head: int) -> dict[int, str]:
        """For each other member of a group, the reason for the first join on its way to `head`."""
        reasons = {}
        queue = [head]
        for member in queue:
            for other, reason in self._joins.get(member, {}).items():
                if other != head and other not in reasons:
                    reasons[other] = reason
                    queue.append(other)
        return reasons
