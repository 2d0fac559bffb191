"""What a language model is asked about a passage."""

from collections.abc import Mapping, Sequence

from ..errors import InputError
from ..models.base import Reply, Server, estimate_tokens
from ..records import UNTYPED, Chunk
from ..settings import Name, Settings
from . import compact_reply, example, open_reply
from .findings import Findings, Listed, Stated

REPLIES = {"open": open_reply, "compact": compact_reply}
TOKENS_A_CARRIED_NAME = 8
REPLY_SHARE = 1.0  # the room that a reply needs, for each token of its chunk

# What `prompt=` replaces.
INSTRUCTIONS = """\
You extract a knowledge graph from numbered sentences.
Names are all the proper names, titles of works, nationalities and scientific terms in a sentence.
Facts are all that a sentence states between two names, also in passing, \
and nothing from your own knowledge. \
Replace a pronoun by the name that it stands for, and "I" by the speaker's. \
The predicate is one to five words, the sentence's own where possible, \
and keeps any "not", "may" or "allegedly". \
Each fact must read as a true sentence. Give none if the sentence only asks or supposes."""

# What screening and grounding enforce, whatever the instructions.
RULES = """\
Copy each name as the text writes it, without the words that describe it. No {unwanted} or everyday words. \
Types: {types}.
Subject and object are each exactly one name, and differ; other facts are discarded, \
as is a passing term in lower case that no fact uses."""
EXAMPLE = "Example sentences:\n{}\n\nExample reply:\n{}"


def system_prompt(settings: Settings, carryover: Sequence[Name] = (), *, with_example: bool = False) -> str:
    """The fixed instructions, then the carryover, so that a server can reuse its work on the first part.

    The example belongs here only for a model that cannot be given it as an earlier turn of the chat.
    """
    unwanted = "pronouns" if settings.entity_types else "dates, numbers, pronouns"
    glossary = [name if type == UNTYPED else f"{name} ({type})" for name, type in settings.glossary.items()]
    parts = [
        settings.prompt or INSTRUCTIONS,
        RULES.format(unwanted=unwanted, types=", ".join(settings.types)),
        REPLIES[settings.replies].FORMAT,
        EXAMPLE.format(*example_turn(settings)) if with_example else "",
        _listed("Use only these predicates, and give no other fact:", settings.relations),
        _listed("Look out for these terms:", glossary),
        settings.instructions,
        _listed("Where the text means one of these, spell it so:", [f"{n} ({t})" for n, t in carryover]),
    ]
    return "\n\n".join(filter(None, parts))


def user_prompt(sentences: Mapping[int, str], found: Findings | None = None) -> str:
    """The numbered sentences. With what was `found` in them, it asks for a second look."""
    numbered = "\n".join(f"[{number}] {text}" for number, text in sentences.items())
    if found is None:
        return numbered
    names = {entity.id: entity.name for entity in found.entities}
    facts = dict.fromkeys(f"{names[t.source]} | {t.predicate} | {names[t.target]}" for t in found.triples)
    listed = "\n".join(["; ".join(names.values()), *facts])
    again = "Reply with only what was missed. A fact may give those names as they are."
    return f"{numbered}\n\nAlready found:\n{listed}\n\n{again}"


def example_turn(settings: Settings) -> tuple[str, str]:
    """The worked example's prompt and reply."""
    records = open_reply.read_reply(Reply(example.REPLY))
    names = [
        r if r.type in settings.types else r._replace(type=UNTYPED) for r in records if isinstance(r, Listed)
    ]
    facts = [record for record in records if isinstance(record, Stated)]
    reply = REPLIES[settings.replies].write_reply(names, facts, example.SENTENCES)
    return user_prompt(example.SENTENCES), reply


def _listed(lead: str, items: Sequence[str]) -> str:
    return f"{lead} {'; '.join(items)}" if items else ""


def carried_tokens(settings: Settings) -> int:
    """About how many tokens a full carryover has."""
    return 0 if settings.carryover == "none" else settings.carryover_size * TOKENS_A_CARRIED_NAME


def require_room(chunks: Sequence[Chunk], settings: Settings, server: Server) -> None:
    """Refuse, before anything is sent, chunks that leave the server no room for a reply."""
    if not server.context:
        return
    tokens, length = max((estimate_tokens(chunk.text), len(chunk.text)) for chunk in chunks)
    fixed = estimate_tokens(system_prompt(settings, with_example=True)) + carried_tokens(settings)
    room = (server.context - fixed) / (1 + REPLY_SHARE)
    if tokens > room:
        fits = int(0.95 * room * length / tokens) // 50 * 50
        remedy = f"set chunk_size to {fits} or less" if fits > 0 else "shorten the glossary or carryover_size"
        raise InputError(
            f"a chunk of {length} characters and its reply do not fit the server's {server.context} tokens: "
            f"{remedy}, or give the server a larger context"
        )
