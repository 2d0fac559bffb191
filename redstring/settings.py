"""All that a user can set about a build, checked once."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any

from .errors import InputError, require_count
from .limiter import CallLimiter
from .overrides import NO_OVERRIDES, Overrides
from .records import BODY, UNTYPED

Name = tuple[str, str]  # a name and its type
Chunker = Callable[[str], Iterable[tuple[int, int]]]
Carryover = str | Callable[[str, list[Name]], Iterable[Name]]
Terms = Sequence[str] | Mapping[str, str]
Cache = bool | str | os.PathLike[str] | None
Phases = int | str | Sequence[str]
Base = float | Mapping[str, float]

DEFAULT_TYPES = ("person", "organization", "place", "work", "event", "concept")
PHASES = {
    "relations": 3,
    "descriptions": 4,
    "arguments": 4,
    "comparisons": 5,
    "communities": 5,
    "strengths": 6,
}
CHOICES = {
    "schedule": ("wavefront", "rolling"),
    "carryover": ("recent", "indexed", "none"),
    "replies": ("open", "compact"),
    "semantics": ("quadratic", "df-quad"),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of a build. `build_graph`, `build_corpus`, `plan` and `sweep` take them as keywords.

    Args:
        chunk_size: The most characters in a chunk, which is the text that one call reads.
        overlap: How many characters a chunk repeats from the one before, up to half a chunk.
            By default 200, or a quarter of a smaller chunk.
        chunker: Your own `chunker(text)`, which gives each chunk's `(start, end)` in order.
            It takes the place of `chunk_size` and `overlap`.
        sections: What is read: "body", "all", or a list of headings and kinds, such as `["Methods"]`
            or `["body", "references"]`. A heading takes in those under it.
        skip_sections: Headings that are not read, with those under them.
        concurrency: K, how many chunks are read at once. "auto" is the server's slot count if it tells it,
            1 for Ollama, rules and functions, and else 8.
        schedule: "wavefront" reads batches of K chunks, and awaits each batch whole.
            "rolling" starts a chunk as soon as a slot is free and it is within `lag`.
        lag: How many chunks before it a rolling chunk does not wait for. By default 2K - 2.
        carryover: The names that a chunk is told, so that it spells them as other chunks did.
            "recent" is the newest names of the chunks that it waited for, "indexed" the full names of its
            short forms from anywhere in the document, and "none" nothing. Your own `carryover(text, known)`
            is given the chunk and all `(name, type)` pairs of the chunks waited for, and gives such pairs.
        carryover_size: The most names that "recent" and "indexed" tell.
        gleaning: How many further looks a language model has at each chunk. They stop once one adds nothing.
        replies: The form of a language model's reply: "open" spells out names, and "compact" numbers them.
        entity_types: The types of entity. By default person, organization, place, work, event and concept.
        relations: The only predicates allowed. By default any is.
        terms: A glossary of names to look for: a list, or a dict of name to type.
        prompt: Your own instructions, in place of the built-in ones.
        instructions: Text that is added to the prompt.
        repeat: A number that is added to the model's seed and to the cache's key, to ask again.
        limiter: A `CallLimiter` that several builds share. By default each has its own, of K.
        cache: Whether replies are saved and reused, or a folder for them. False asks afresh and replaces
            saved replies, and None touches nothing.
        allow_partial: Whether a failed call is a warning, and what finished is stored.
            By default it raises `BuildError`.
        consolidate: Whether the names that are one entity are joined.
        judge: Whether the language model is asked about doubtful pairs of names. It takes a strong one.
        overrides: Your own corrections, as `Overrides`. A store adds them to those that it keeps.
        phases: The last phase to run, from 2 (entities and facts) to 6 or "all", or a list of some of
            "relations", "descriptions", "arguments", "comparisons", "communities" and "strengths".
        max_calls: The cap on calls for each phase after 2. By default it grows with the text.
        seed: The seed for finding communities.
        semantics: How an argument's strength is worked out: "quadratic" or "df-quad".
        base: An atom's strength before any support or attack, or a dict of it for some atoms' ids.

    >>> rs.Settings(chunk_size=2000, phases=3).phases
    ('relations',)
    """

    chunk_size: int = 3000
    overlap: int | None = None
    chunker: Chunker | None = None
    sections: str | Sequence[str] = BODY  # a tuple, once it is checked
    skip_sections: str | Sequence[str] = ()
    concurrency: Any = 1  # a number, once it is resolved
    schedule: str = "wavefront"
    lag: int | None = None
    carryover: Carryover = "recent"
    carryover_size: int = 32
    gleaning: int = 0
    replies: str = "open"
    entity_types: Sequence[str] = ()
    relations: Sequence[str] = ()
    terms: Terms = ()
    prompt: str = ""
    instructions: str = ""
    repeat: int = 0
    limiter: CallLimiter | None = None
    cache: Cache = True
    allow_partial: bool = False
    consolidate: bool = True
    judge: bool = False
    overrides: Overrides = NO_OVERRIDES
    phases: Any = 2  # the phases' names in order, once it is checked
    max_calls: int | None = None
    seed: int = 0
    semantics: str = "quadratic"
    base: Base = 0.5

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Settings:
        """The settings among a function's arguments, as `locals()` gives them."""
        return cls(**{name: arguments[name] for name in cls.__dataclass_fields__ if name in arguments})

    def __post_init__(self) -> None:
        for name in ("entity_types", "relations", "terms"):
            object.__setattr__(self, name, _phrases(name, getattr(self, name)))
        for name in ("sections", "skip_sections"):
            given = getattr(self, name)
            object.__setattr__(self, name, _phrases(name, [given] if isinstance(given, str) else given))
        if not self.sections:
            raise InputError('sections must be "body", "all" or a list of headings')
        object.__setattr__(self, "phases", _phase_names(self.phases))
        object.__setattr__(self, "overrides", self.overrides or NO_OVERRIDES)
        self._check_numbers()
        self._check_kinds()
        if self.lag is not None and self.schedule != "rolling":
            raise InputError('lag applies only to schedule="rolling"')
        if not self.consolidate and (self.judge or self.overrides.same or self.overrides.different):
            raise InputError("judge, same and different are part of consolidation, which is turned off")

    def _check_numbers(self) -> None:
        require_count("chunk_size", self.chunk_size, 20)
        if self.concurrency != "auto":
            require_count('concurrency, unless it is "auto",', self.concurrency)
        if not isinstance(self.gleaning, bool):
            require_count("gleaning", self.gleaning, 0)
        for name in ("carryover_size", "repeat", "seed"):
            require_count(name, getattr(self, name), 0)
        for name in ("overlap", "lag", "max_calls"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name), 0)
        if self.overlap and self.overlap > self.chunk_size // 2:
            raise InputError(f"overlap {self.overlap} is more than half of chunk_size {self.chunk_size}")
        for base in self.base.values() if isinstance(self.base, Mapping) else [self.base]:
            if not isinstance(base, float | Real) or not 0 <= base <= 1:
                raise InputError(f"base must be a number from 0 to 1, not {base!r}")

    def _check_kinds(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value not in choices and not (name == "carryover" and callable(value)):
                raise InputError(f"{name} must be {' or '.join(choices)}, not {value!r}")
        kinds = [
            ("prompt", str, "text"),
            ("instructions", str, "text"),
            ("chunker", Callable, "a function from a text to (start, end) pairs"),
            ("limiter", CallLimiter, "a CallLimiter"),
            ("overrides", Overrides, "Overrides(same=[...], different=[...])"),
        ]
        for name, kind, wanted in kinds:
            value = getattr(self, name)
            if value is not None and not isinstance(value, kind):  # type: ignore[arg-type]
                raise InputError(f"{name} must be {wanted}, not {value!r:.60}")

    def resolved(self, slots: int) -> Settings:
        """These with each default that depends on another filled in. `slots` is what "auto" means."""
        concurrency = slots if self.concurrency == "auto" else self.concurrency
        overlap = self.overlap
        if overlap is None:
            overlap = min(200, self.chunk_size // 4)
        lag = self.lag
        if lag is None and self.schedule == "rolling":
            lag = 2 * (concurrency - 1)
        return replace(self, concurrency=concurrency, overlap=overlap, lag=lag)

    @cached_property
    def of_extraction(self) -> dict[str, Any]:
        """The settings that say how chunks are cut, scheduled and read, which are those up to `repeat`."""
        names = [setting.name for setting in fields(self)]
        return {name: getattr(self, name) for name in names[: names.index("repeat") + 1]}

    @cached_property
    def glossary(self) -> dict[str, str]:
        """Each term's type."""
        return dict(self.terms) if isinstance(self.terms, Mapping) else dict.fromkeys(self.terms, UNTYPED)

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The types that a model may give."""
        typed = (type for type in self.glossary.values() if type != UNTYPED)
        return tuple(dict.fromkeys([*(self.entity_types or DEFAULT_TYPES), *typed, UNTYPED]))


def _phrases(name: str, value: Any) -> Terms:
    """A list of strings as a tuple. `terms` may be a dict of them."""
    if value is None:
        return ()
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of strings, such as [{value!r}]")
    phrases = tuple(value)
    typed = dict(value) if name == "terms" and isinstance(value, Mapping) else {}
    if not all(isinstance(text, str) and text.strip() for text in (*phrases, *typed.values())):
        raise InputError(f"{name} must hold only strings that are not empty")
    if isinstance(value, set | frozenset):
        return tuple(sorted(phrases))  # the prompt must be the same in every run
    return typed or phrases


def _phase_names(phases: Any) -> tuple[str, ...]:
    if phases == "all":
        return tuple(PHASES)
    if isinstance(phases, int) and 2 <= phases <= 6:
        return tuple(name for name, number in PHASES.items() if number <= phases)
    is_list = isinstance(phases, Iterable) and not isinstance(phases, str)
    chosen = list(phases) if is_list else [phases]
    for name in chosen:
        if name not in list(PHASES):
            raise InputError(f'phases must be 2 to 6, "all", or some of {", ".join(PHASES)}, not {name!r}')
    return tuple(name for name in PHASES if name in chosen)


def explains_settings[T](function: T) -> T:
    """End the `Args:` in a docstring with what `Settings` says of each setting that the function takes."""
    own = inspect.getdoc(function) or ""
    entries = re.findall(r"^(    (\w+): .*(?:\n        .*)*)", inspect.getdoc(Settings) or "", re.MULTILINE)
    taken = inspect.signature(function).parameters  # type: ignore[arg-type]
    added = [entry for entry, name in entries if name in taken and f"\n    {name}: " not in own]
    before, example, after = own.partition("\n\n>>>")
    function.__doc__ = "\n".join([before, *added]) + example + after
    return function
