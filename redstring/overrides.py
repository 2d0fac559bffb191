"""The user's own corrections, and which of them can hold together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rapidfuzz import fuzz, process

from .errors import InputError
from .records import Override, normalise

Fact = tuple[str, str, str]  # a subject, a predicate and an object
# For each kind of correction, how many words one has, and what the user must give.
SHAPES = {
    "different": ([2], 'a list of pairs of names, such as [("Holt", "Anna Holt")]'),
    "same": ([2], 'a list of pairs of names, such as [("Boz", "Charles Dickens")]'),
    "rename": ([2], 'a dict from old name to new, such as {"Boz": "Charles Dickens"}'),
    "retype": ([2], 'a dict from name to type, such as {"Porto": "place"}'),
    "drop": ([1, 3], 'a list of names and facts, such as ["ISBN", ("Boz", "born in", "Porto")]'),
    "add": ([3], 'a list of facts, such as [("Boz", "born in", "Portsmouth")]'),
}
MAPPINGS = ("rename", "retype")


@dataclass(frozen=True, repr=False)
class Overrides:
    """Your corrections, which win over the rules and the model. A store keeps them until you withdraw them.

    A name stands for each entity that has it as its name or as an alias. Case and spacing are ignored.

    Args:
        same: Pairs of names that are one entity.
        different: Pairs of names that are two. A name that is different from itself is not joined across
            types or documents.
        rename: For a name, the name to show. The old one becomes an alias, and an entity that has
            the new name already is joined to it.
        retype: For a name, its entity's type.
        drop: Names to leave out with their facts and mentions, and `(subject, predicate, object)` facts.
        add: Facts of your own, as `(subject, predicate, object)`. An unknown name becomes a new entity.

    >>> overrides = rs.Overrides(rename={"Boz": "Charles Dickens"}, add=[("Boz", "born in", "Portsmouth")])
    >>> graph = await rs.build_graph(rs.Document("We met Boz."), model=rs.RuleModel(), overrides=overrides)
    >>> graph.triples[["source_name", "predicate", "target_name", "added"]].values.tolist()
    [['Charles Dickens', 'born in', 'Portsmouth', True]]
    """

    same: Sequence[tuple[str, str]] = ()
    different: Sequence[tuple[str, str]] = ()
    rename: Mapping[str, str] = field(default_factory=dict, hash=False)
    retype: Mapping[str, str] = field(default_factory=dict, hash=False)
    drop: Sequence[str | Fact] = field(default_factory=list, hash=False)
    add: Sequence[Fact] = ()

    def __post_init__(self) -> None:
        for kind in SHAPES:
            object.__setattr__(self, kind, _checked(kind, getattr(self, kind)))
        for override, reason in self._agreement.refused.items():
            raise InputError(f"the overrides contradict each other: {described(override)}, but {reason}")

    @cached_property
    def listed(self) -> list[Override]:
        """Each correction as its kind and its words, such as `("rename", "Boz", "Charles Dickens")`."""
        found = []
        for kind in SHAPES:
            given = getattr(self, kind)
            for words in given.items() if kind in MAPPINGS else given:
                found.append((kind, words) if isinstance(words, str) else (kind, *words))
        return found

    @cached_property
    def _agreement(self) -> _Agreement:
        return _Agreement(_newest_first(self.listed))

    @cached_property
    def _keys(self) -> dict[str, str]:
        groups = {id(group): group for group in self._agreement.equals.values()}.values()
        return {name: group.key for group in groups for name in group.joined}

    def classes(self) -> dict[str, str]:
        """For each name in `same` and `rename`, its `key`."""
        return self._keys

    def key(self, name: str) -> str:
        """A text that is equal for all the names that these overrides make one.

        Args:
            name: Any name.
        """
        return self._keys.get(normalise(name), normalise(name))

    def final_name(self, name: str) -> str:
        """What a name is after all its renames.

        Args:
            name: Any name.
        """
        group = self._agreement.equals.get(normalise(name))
        return next(iter(group.new_names.values()), name) if group else name

    @cached_property
    def joining(self) -> Overrides:
        """Only those that say which names are one entity."""
        return Overrides(self.same, self.different, self.rename)

    def keys_of(self, names: Iterable[str]) -> set[str]:
        """The keys that an entity answers to. Another's new name is not matched by a mere alias.

        Args:
            names: Its name, and then its aliases.
        """
        name, *aliases = names
        return {self.key(name), *(self.key(a) for a in aliases if normalise(a) not in self._new_names)}

    @cached_property
    def _new_names(self) -> set[str]:
        return {normalise(new) for old, new in self.rename.items() if normalise(new) != normalise(old)}

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, override in enumerate(self.listed):
            for name in names_in(override):
                places[self.key(name)].append(place)
        return places

    def about(self, names: Iterable[str]) -> tuple[Override, ...]:
        """Those in `listed` that bear on some names. One of a fact needs both its ends.

        Args:
            names: The names and aliases of a document's entities.
        """
        keys = set(map(self.key, names)) if self.listed else set()
        places = {place for key in keys for place in self._by_key.get(key, ())}
        named = (self.listed[place] for place in sorted(places))
        return tuple(o for o in named if not is_fact(o) or keys.issuperset(map(self.key, names_in(o))))

    def added(self, earlier: Iterable[Override]) -> Overrides:
        """These, and each of the earlier ones that neither repeats nor contradicts them.

        Args:
            earlier: Corrections as `listed` has them, the oldest first.
        """
        both = [*_newest_first(self.listed), *_newest_first(earlier)]
        return as_overrides(reversed(_Agreement(both).accepted))

    def __repr__(self) -> str:
        given = (f"{kind}={getattr(self, kind)!r}" for kind in SHAPES if getattr(self, kind))
        return f"Overrides({', '.join(given)})"


def as_overrides(listed: Iterable[Override]) -> Overrides:
    """From corrections as `Overrides.listed` has them."""
    given: dict[str, Any] = {kind: [] for kind in SHAPES}
    for override in listed:
        if not isinstance(override, tuple | list) or not override or override[0] not in list(SHAPES):
            raise InputError(f'an override is a kind and words, as ("drop", "ISBN"), not {override!r:.60}')
        kind, *words = override
        if kind in MAPPINGS and len(words) != 2:
            raise InputError(f"{kind} takes two words, not {words!r:.60}")
        given[kind].append(words[0] if len(words) == 1 else tuple(words))
    for kind in MAPPINGS:
        pairs = given[kind]
        given[kind] = {}
        for name, value in pairs:
            if given[kind].setdefault(name, value) != value:
                raise InputError(f"{kind} gives {name!r} both {given[kind][name]!r} and {value!r}")
    return Overrides(**given)


def is_fact(override: Override) -> bool:
    return len(override) == 4


def names_in(override: Override) -> tuple[str, ...]:
    """The words of a correction that are not a type or a predicate."""
    if is_fact(override):
        return override[1], override[3]
    return override[1:2] if override[0] == "retype" else override[1:]


def meaning(override: Override) -> Override:
    """What is equal for two spellings of one correction."""
    kind = override[0]
    words = [normalise(word) for word in override[1:]]
    return (kind, *sorted(words)) if kind in ("same", "different") else (kind, *words)


def described(override: Override) -> str:
    return " ".join([override[0], *map(repr, override[1:])])


def unknown_names(listed: Iterable[Override], known: Mapping[str, str], rules: Overrides) -> Iterator[str]:
    """The names that corrections need and do not find. `rules` may rename or add some."""
    keys = set(map(rules.key, known))
    keys.update(rules.key(name) for fact in rules.add for name in (fact[0], fact[2]))
    renamed = {normalise(name) for pair in rules.rename.items() for name in pair}
    for name in dict.fromkeys(name for o in listed if o[0] != "add" for name in _needed(o)):
        is_known = normalise(name) in known
        if normalise(name) in renamed or normalise(name) not in rules.classes():
            is_known = rules.key(name) in keys
        if not is_known:
            yield name


def _needed(override: Override) -> tuple[str, ...]:
    return override[1:2] if override[0] == "rename" else names_in(override)


def nearest(name: str, known: Mapping[str, str]) -> str:
    """Of names that are filed under their normalised forms, or "" if there are none."""
    match = process.extractOne(normalise(name), known.keys(), scorer=fuzz.ratio)
    return known[match[0]] if match else ""


def _checked(kind: str, given: Any) -> Any:
    sizes, wanted = SHAPES[kind]
    problem = f"{kind} must be {wanted}"
    is_mapping = isinstance(given, Mapping)
    if isinstance(given, str) or not isinstance(given, Iterable) or is_mapping != (kind in MAPPINGS):
        raise InputError(f"{problem}, not {given!r:.60}")
    if kind == "drop" and isinstance(given, tuple) and list(map(type, given)) == [str] * 3:
        raise InputError(f"drop={given!r} could be three names or one fact: give {[*given]} or {[given]}")
    checked = []
    for item in given.items() if isinstance(given, Mapping) else given:
        words = tuple(item) if isinstance(item, tuple | list) else (item,)
        if len(words) not in sizes or not all(isinstance(word, str) and word.strip() for word in words):
            raise InputError(f"{problem}, but it holds {item!r:.60}")
        words = tuple(" ".join(word.split()) for word in words)
        checked.append(words[0] if len(words) == 1 else words)
    if kind == "drop":
        return checked  # as a tuple, three names would be refused when they are given again
    return dict(checked) if is_mapping else tuple(checked)


def _newest_first(listed: Iterable[Override]) -> list[Override]:
    """Within each kind, that is. The kinds are in the order of `SHAPES`."""
    kinds = list(SHAPES)
    backwards = list(listed)[::-1]
    return sorted(backwards, key=lambda override: kinds.index(override[0]))


@dataclass
class _Equals:
    """Names that are one entity, normalised, and what has been said of it."""

    names: set[str]
    joined: set[str] = field(default_factory=set)  # those that `same` or `rename` names
    apart: set[str] = field(default_factory=set)
    new_names: dict[str, str] = field(default_factory=dict)  # that are not renamed in turn: at most one
    types: set[str] = field(default_factory=set)  # at most one

    @cached_property
    def key(self) -> str:
        return min(self.names)


class _Agreement:
    """Takes corrections in turn, and refuses each that contradicts those that it has accepted."""

    def __init__(self, listed: Sequence[Override]) -> None:
        self.equals: dict[str, _Equals] = {}
        self.refused: dict[Override, str] = {}  # each with the reason
        self.renamed: dict[str, str] = {}
        self.changed: dict[str, str] = {}  # the names that are renamed, retyped or dropped, and which
        self.facts: dict[tuple[Any, ...], str] = {}  # whether each fact or name is dropped or added
        distinct: dict[Override, Override] = {}
        for override in listed:
            distinct.setdefault(meaning(override), override)
        # Names come first, since they decide which facts are the same.
        for check in (self._check_names, self._check_facts):
            for override in distinct.values():
                if override not in self.refused and (reason := check(override)):
                    self.refused[override] = reason
        self.accepted = [override for override in distinct.values() if override not in self.refused]

    def _of(self, name: str) -> _Equals:
        name = normalise(name)
        return self.equals.get(name) or self.equals.setdefault(name, _Equals({name}))

    def _check_names(self, override: Override) -> str:
        """Why it is refused, or "" if it is not."""
        kind, name, *rest = override
        if kind == "add" or is_fact(override):
            return ""
        if kind in ("same", "different"):
            return self._join(name, rest[0]) if kind == "same" else self._part(name, rest[0])
        said = self.changed.get(normalise(name), kind)
        if (said == "drop") != (kind == "drop"):
            return f"{name!r} is also in {said}"
        if kind == "rename" and (reason := self._join(name, rest[0], is_rename=True)):
            return reason
        if kind == "retype":
            if other := self._of(name).types - {rest[0]}:
                return f"that entity is also given the type {min(other)!r}"
            self._of(name).types.add(rest[0])
        self.changed[normalise(name)] = kind
        return ""

    def _part(self, a: str, b: str) -> str:
        if self._of(a) is self._of(b) and normalise(a) != normalise(b):
            return "they are also made the same"
        self._of(a).apart.add(normalise(b))
        self._of(b).apart.add(normalise(a))
        return ""

    def _join(self, a: str, b: str, is_rename: bool = False) -> str:
        small, large = sorted((self._of(a), self._of(b)), key=lambda group: len(group.names))
        new_names = small.new_names | large.new_names
        is_respelling = normalise(a) == normalise(b)
        if is_rename:
            if normalise(a) in self.renamed:
                return f"it is also renamed {self.renamed[normalise(a)]!r}"
            new_names.pop(normalise(a), None)
            if is_respelling or normalise(b) not in self.renamed:
                new_names.setdefault(normalise(b), b)
            if not new_names:
                return "the renames go round in a circle"
        if small is not large and not small.apart.isdisjoint(large.names):
            return "they are also made different"
        if len(new_names) > 1:
            return "one entity would be renamed both {!r} and {!r}".format(*new_names.values())
        if len(small.types | large.types) > 1:
            return "they are also given different types"
        if is_rename:
            self.renamed[normalise(a)] = b
        large.new_names = new_names
        large.joined.update((normalise(a), normalise(b)))
        if small is not large:
            large.names |= small.names
            large.joined |= small.joined
            large.apart |= small.apart
            large.types |= small.types
            self.equals.update(dict.fromkeys(small.names, large))
        return ""

    def _check_facts(self, override: Override) -> str:
        kind = override[0]
        if kind not in ("drop", "add"):
            return ""
        ends = [self._of(name).key for name in names_in(override)]
        if kind == "add" and ends[0] == ends[1]:
            return "a fact needs two entities"
        subjects = [(ends[0], normalise(override[2]), ends[1])] if is_fact(override) else []
        if kind == "add" or not subjects:
            subjects += [(end,) for end in ends]  # type: ignore[misc]
        if any(self.facts.get(subject, kind) != kind for subject in subjects):
            return "the same name or fact is both dropped and added"
        self.facts.update(dict.fromkeys(subjects, kind))
        return ""


NO_OVERRIDES = Overrides()
