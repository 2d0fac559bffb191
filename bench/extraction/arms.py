"""The ways of asking that a strong model wrote replies for."""

from dataclasses import dataclass, field

from .tools import OURS


@dataclass(frozen=True)
class Arm:
    """A tool and its options. Whoever writes the replies sees only the `code`."""

    code: str
    name: str
    tool: str
    options: dict = field(default_factory=dict)


AS_A_USER_GETS_IT = {"consolidated": True, "allow_partial": True}
DEFAULT = Arm("d", "ours-open", OURS, AS_A_USER_GETS_IT)
ARMS = {
    arm.code: arm
    for arm in (
        Arm("a", "neo4j-graphrag", "neo4j-graphrag"),
        Arm("b", "lightrag", "lightrag"),
        Arm("c", "redstring", "redstring"),
        DEFAULT,
        Arm("e", "ours-compact", OURS, AS_A_USER_GETS_IT | {"replies": "compact"}),
    )
}
