"""Telling Neo4j's address from a path. No error here repeats what may be a password."""

import re

from ..errors import InputError

SCHEMES = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")
HOST = r"(?:[\w.-]+|\[[\w:.%]+\])"
SETTING = r"[\w.-]+=[\w.%-]+"
ADDRESS = re.compile(rf"(?P<server>{HOST}?(:\d{{1,5}})?)(/[\w./-]*)?(?P<routing>\?{SETTING}(&{SETTING})*)?")
NAMED_SECRET = re.compile(r"[?&;#, ](password|passwd|pwd|pass|token|secret|auth)=", re.IGNORECASE)
# name:secret@host, and name/secret@host:7687. A path may hold an @, but not in these ways.
LOGIN = re.compile(
    rf"(\A(/|bolt/|neo4j/)?|//)(?![A-Za-z]:[/\\])[^/\\]*:.*@|@{HOST}:\d+(/\w*)?(\?.*)?\Z", re.DOTALL
)


def neo4j_address(target: str) -> str | None:
    """The address in the form that the driver takes, or None for a path."""
    target = target.strip()
    if LOGIN.search(target) or NAMED_SECRET.search(target):
        raise InputError(
            "a store's address holds no login: write bolt://host:7687, and give Neo4j's login as "
            "user= and password=, or NEO4J_USERNAME and NEO4J_PASSWORD"
        )
    scheme, slash, rest = target.partition(":/")  # a Path has only one slash after the scheme
    scheme = scheme.lower()
    if slash and scheme in SCHEMES:
        parts = ADDRESS.fullmatch(rest.strip("/"))
        if not parts or (parts["routing"] and scheme.startswith("bolt")):
            raise InputError(f"Neo4j's address has only a host and a port, as in {scheme}://localhost:7687")
        return f"{scheme}://{parts['server']}{parts['routing'] or ''}"
    if slash and re.fullmatch(r"[a-z][a-z\d+]+", scheme):
        raise InputError(f"a store's address starts with bolt://, neo4j:// or neo4j+s://, not {scheme}://")
    if "://" in target[2:] or re.fullmatch(rf"{HOST}:\d+(/\w*)?([?;:].*)?", target):
        raise InputError("this store looks like an address: write it as bolt://host:7687")
    return None
