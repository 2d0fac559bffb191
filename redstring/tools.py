"""Small helpers that the library shares with whoever builds on it, as the lab does.

- `make_id(*parts)`: a stable hash. `fingerprint(function)`: one that changes when the function is edited.
- `normalise(name)`: the form under which two spellings are one name.
- `to_csv(frame)`: a table that is safe in a spreadsheet.
- `write_whole(path, content)`: write a file all at once or not at all. `cache_home()`: our cache folder.
- `estimate_tokens(text)`: about how many tokens a model would count.
- `require_count(name, value)`: raise `InputError` unless a value is a whole number of at least one.
- `on_interrupt(advice)`: a context in which an interrupt is shown as the line that `advice()` gives.
- `Tracker(progress)`: the bar or the function that a `progress=` argument asks for.
- `explains_settings`: a decorator that adds the help of each setting that a function takes.
- `AnyModel` and `Sources`: the types of `model=` and `sources`.
- `Session` and `Request`: what a language model's `session()` gives, and what its `complete` takes.
"""

from .errors import on_interrupt, require_count
from .export import to_csv, write_whole
from .extraction.extractor import AnyModel
from .models.base import Request, Session, estimate_tokens
from .models.cache import cache_home
from .models.fingerprint import fingerprint
from .progress import Tracker
from .records import Document, make_id, normalise
from .settings import explains_settings
from .text.reading import Sources, stream_documents

__all__ = [
    "AnyModel", "Request", "Session", "Sources", "Tracker", "cache_home", "estimate_tokens",
    "explains_settings", "fingerprint", "make_id", "normalise", "on_interrupt", "read_documents",
    "require_count", "to_csv", "write_whole",
]  # fmt: skip


def read_documents(sources: Sources, *, text_column: str | None = None) -> list[Document]:
    """The documents that a build would read, so that you can look at them or choose among them.

    Args:
        sources: Files, folders, globs, DataFrames or `Document`s.
        text_column: The column of a table that has the texts. By default it is found.

    >>> import pathlib
    >>> _ = pathlib.Path("note.txt").write_text("Ada Lovelace wrote to Charles Babbage.")
    >>> [document.text for document in rs.read_documents("note.txt")]
    ['Ada Lovelace wrote to Charles Babbage.']
    """
    return list(stream_documents(sources, text_column=text_column))
