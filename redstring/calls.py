"""The record of one call to a model."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Call:
    """One attempt. Times are seconds since the build began; a slot is held from `start` to `end`."""

    document: str
    chunk: int | None
    kind: str  # extract, glean, judge, embed, or the name of a theory phase
    attempt: int = 1
    queued: float = 0.0
    start: float = 0.0
    end: float = 0.0
    outcome: str = "cancelled"  # ok, looped, cut off, retried or failed
    cached: bool = False
    error: str = ""
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    timings: dict[str, float] = field(default_factory=dict)  # the server's own, where it gives them
    carryover: tuple[tuple[str, str], ...] = ()
    system: str = ""
    prompt: str = ""
    reply: str = ""
    dropped: list[tuple[str, str]] = field(default_factory=list)  # (record, why)
