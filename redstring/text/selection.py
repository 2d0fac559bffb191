"""Which sections of a document a build reads."""

from collections.abc import Iterable, Iterator

from ..errors import InputError, log
from ..records import BODY, Document, Section
from ..settings import Settings
from .locating import Span
from .sections import FURNITURE, LICENCE, REFERENCES, bare_title

ALL = "all"


def spans_to_read(document: Document, settings: Settings) -> list[Span]:
    """The unbroken stretches of the text that the settings ask for."""
    wanted = set(map(bare_title, settings.sections))
    unwanted = set(map(bare_title, settings.skip_sections))
    named = list(_named_sections(document))
    if all(section.kind != BODY for section, _ in named) and BODY in wanted:
        wanted.add(ALL)  # a bibliography that is given by itself is meant to be read
    spans: list[Span] = []
    for section, names in named:
        if names & wanted and not names & unwanted and document.text[section.start : section.end].strip():
            start = spans.pop()[0] if spans and spans[-1][1] == section.start else section.start
            spans.append((start, section.end))
    return spans


def _named_sections(document: Document) -> Iterator[tuple[Section, set[str]]]:
    """Each section with the names that choose it: its kind, its title and the titles that it is under."""
    above: list[Section] = []
    for section in _whole_outline(document):
        if section.title:
            above = [*(other for other in above if other.level < section.level), section]
        # Asking for a chapter does not ask for its references.
        titles = [
            other.title for other in above if other.kind == section.kind and other.level <= section.level
        ]
        yield section, {ALL, section.kind, *map(bare_title, titles)}


def _whole_outline(document: Document) -> Iterator[Section]:
    """The sections, with any text that is in none of them as body."""
    end = 0
    for section in document.sections:
        if document.text[end : section.start].strip():
            yield Section("", end, section.start)
        yield section
        end = section.end
    if document.text[end:].strip():
        yield Section("", end, len(document.text))


def text_to_read(document: Document, settings: Settings) -> str:
    """The text with all that is not read blanked out, so that offsets stay as they are."""
    return document.only(spans_to_read(document, settings))


def with_text_to_read(
    documents: Iterable[Document], settings: Settings, skipped: list[str], files: dict[str, bool]
) -> Iterator[Document]:
    """The documents of which the settings leave something. `skipped` and `files` are `stream_documents`'s."""
    asked = {bare_title(name): name for name in (*settings.sections, *settings.skip_sections)}
    unmatched = asked.keys() - {ALL, BODY, REFERENCES, LICENCE, FURNITURE}
    headings: dict[str, None] = {}  # a few, to show what could be asked for
    has_any = False
    for document in documents:
        if unmatched:
            unmatched -= {bare_title(section.title) for section in document.sections}
        if len(headings) < 12:
            headings |= dict.fromkeys(section.title for section in document.sections if section.title)
        if spans_to_read(document, settings):
            has_any = True
            yield document
            continue
        skipped.append(f"{document.source} has none of the sections that were asked for")
        log.warning(f"Skipped: {skipped[-1]}")
        if document.path in files:
            files[document.path] = False  # so the record is not taken to have gone from its file
    hint = f"the first headings are {[*headings][:12]}" if headings else "no heading was found"
    if not has_any:
        raise InputError(f"sections and skip_sections leave nothing to read: {hint}")
    for name in sorted(unmatched):
        log.warning(f"no section is called {asked[name]!r}: {hint}")
