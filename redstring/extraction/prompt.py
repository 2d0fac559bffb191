"""What a model is asked about a passage."""

from collections import defaultdict
from collections.abc import Sequence

from ..errors import InputError
from ..models.base import Request, Server, estimate_tokens
from ..records import UNTYPED, Chunk, normalise
from ..rules.index import Name
from ..rules.linking import link
from ..rules.words import NATIONALITIES
from .grammar import Choice, guided_grammar, open_grammar
from .grounding import Findings
from .passage import Passage
from .reply import dump, is_looping, reply_schema, write_reply
from .settings import Settings

EXAMPLE_TEXT = "In London, Ada Lovelace wrote for Scientific Memoirs."
EXAMPLE_ENTITIES = [("London", "place"), ("Ada Lovelace", "person"), ("Scientific Memoirs", "work")]
EXAMPLE_FACTS = [("Ada Lovelace", "worked in", "London"), ("Ada Lovelace", "wrote for", "Scientific Memoirs")]
TOKENS_A_CARRIED_NAME = 8
REPLY_SHARE = 0.6  # the room that a reply needs, for each token of its chunk


def system_prompt(settings: Settings, carryover: Sequence[Name] = ()) -> str:
    """The fixed instructions, then the carryover, so that a server can reuse its work on the first part."""
    example = [(name, type if type in settings.types else UNTYPED) for name, type in EXAMPLE_ENTITIES]
    glossary = (name if type == UNTYPED else f"{name} ({type})" for name, type in settings.glossary.items())
    lines = [
        "List the entities in the user's text and the facts that it states between them, as compact JSON.",
        f"An entity is [number, name, type]. Give each once. Types: {', '.join(settings.types)}.",
        "Facts are [subject's number, short verb phrase, object's number, next verb phrase, object, ...].",
        f"Example text: {EXAMPLE_TEXT}",
        f"Example reply: {write_reply(example, EXAMPLE_FACTS)}",
        _listed("Use only these verb phrases:", settings.relations),
        _listed("Look out for these terms:", [*glossary]),
        settings.instructions,
        _listed("Where the text means one of these, spell it so:", [f"{n} ({t})" for n, t in carryover]),
    ]
    return "\n".join(filter(None, lines))


def _listed(lead: str, items: Sequence[str]) -> str:
    return f"{lead} {'; '.join(items)}" if items else ""


def is_guided(passage: Passage, settings: Settings) -> bool:
    """Guided replies fall back to open ones where the spotter has nothing to offer."""
    return settings.replies == "guided" and bool(passage.names)


def make_request(passage: Passage, settings: Settings, server: Server, found: Findings | None) -> Request:
    """The first look at a passage, or with what was `found` in it, a second look for what that missed."""
    guided, notes = is_guided(passage, settings), []
    if guided and not server.takes_grammar:
        notes.append(_listed("Use only these names:", [name for name, _ in passage.names]))
    if found is not None:
        names = {entity.id: entity.name for entity in found.entities}
        facts = dict.fromkeys((names[t.source], t.predicate, names[t.target]) for t in found.triples)
        notes.append(f"Already found: {dump([*names.values()])} {dump([*facts])}")
        notes.append("Reply with only what was missed. In a fact, give an entity found already by its name.")
    grammar = ""
    if server.takes_grammar:
        free = open_grammar(settings.types, settings.relations)
        grammar = _guided_grammar(passage, settings, second_look=found is not None) if guided else free
    return Request(
        system_prompt(settings, passage.carryover),
        "\n\n".join([passage.text, *notes]),
        reply_schema(settings.types, tuples=server.kind == "ollama"),
        max_tokens=min(2048 + len(passage.chunk.text) // 2, 16000),
        grammar=grammar,
        repeat=settings.repeat,
        looping=lambda text: is_looping(text, passage.knows),
        subject=passage,
    )


def _guided_grammar(passage: Passage, settings: Settings, second_look: bool) -> str:
    """The spotted names and the pairs that their sentences link. The model types the one and words the other.

    On a second look, or with a relation vocabulary, it pairs the names itself.
    """
    names = [name for name, _ in passage.names]
    entities: list[list[Choice]] = []
    for number, (name, type) in enumerate(passage.names, 1):
        sure = type != UNTYPED or name.lower() in NATIONALITIES  # a small model takes "Irish" for a person
        known = passage.carried_types.get(normalise(name), type if sure else None)
        entities.append([[number], [name], [known] if known in settings.types else settings.types])
    if second_look or settings.relations:
        return guided_grammar([] if second_look else entities, [], names, settings.relations)
    numbers = {normalise(name): number for number, name in enumerate(names, 1)}
    stated: dict[str, list[Choice]] = defaultdict(list)
    for pair in link(passage.text, passage.offered):
        stated[pair.source] += [[pair.predicate], [numbers[normalise(pair.target)]]]
    facts: list[list[Choice]] = []
    for name, rest in stated.items():
        # A small model cannot follow a number back to its name, so where it has a choice it sees the subject.
        has_choice = any(len(choice) > 1 for choice in rest)
        facts.append([[name if has_choice else numbers[normalise(name)]], *rest])
    return guided_grammar(entities, facts, (), ())


def fixed_tokens(settings: Settings) -> int:
    """About how many tokens a prompt has besides its chunk, once the carryover is full."""
    carried = 0 if settings.carryover == "none" else settings.carryover_size
    return estimate_tokens(system_prompt(settings)) + carried * TOKENS_A_CARRIED_NAME


def require_room(chunks: Sequence[Chunk], settings: Settings, server: Server) -> None:
    """Refuse, before anything is sent, chunks that leave the server no room for a reply."""
    if not server.context:
        return
    tokens, length = max((estimate_tokens(chunk.text), len(chunk.text)) for chunk in chunks)
    room = (server.context - fixed_tokens(settings)) / (1 + REPLY_SHARE)
    if tokens > room:
        fits = int(0.95 * room * length / tokens) // 50 * 50
        remedy = f"set chunk_size to {fits} or less" if fits > 0 else "shorten the glossary or carryover_size"
        raise InputError(
            f"a chunk of {length} characters and its reply do not fit the server's {server.context} tokens: "
            f"{remedy}, or give the server a larger context"
        )
