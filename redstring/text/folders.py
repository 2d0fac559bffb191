"""The files that a folder or a pattern stands for."""

import glob
import mimetypes
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .formats import LATEX, READ, REFUSED, decoded
from .latex_source import LatexFolder, figure_names
from .tables import TABLES

Skip = Callable[[object], None]  # is told what is left out, and why
_MEDIA = ("image/", "audio/", "video/", "font/")
_NO_TEXT = (".db", ".wal", ".lock", ".ini", ".css", ".js", ".pyc", ".eps", ".aux", ".sty", ".cls", ".bst")


def files_in(path: str, skip: Skip) -> list[Path]:
    """What a folder or a pattern holds that looks like a document."""
    suffixes = {*READ, *TABLES, *REFUSED}
    if os.path.isdir(path):
        found = set(_walk(path, skip))
        problem = f"{path} holds no {', '.join([*READ, *TABLES])} file"
    else:
        could_match = glob.has_magic(path) and "\x00" not in path and len(path) < 1000
        found = set(_matches(path, skip)) if could_match else set()
        suffixes.add(Path(path).suffix.lower() or ".txt")  # "*.log" asks for those, whatever they are
        problem = f"there is no file {'that matches ' if could_match else ''}{path[:120]!r}"
        if " " in path:
            problem += "; to build from a string, pass Document(text)"
    files = []
    unknown = defaultdict(list)
    for file in sorted(found):
        suffix = file.suffix.lower()
        if file.name.startswith("~$"):  # the lock of a file that is open in Word or Excel
            continue
        if suffix in suffixes:
            files.append(file)
        elif suffix not in _NO_TEXT and not mimetypes.types_map.get(suffix, "").startswith(_MEDIA):
            unknown[suffix].append(file)
    for suffix, (first, *others) in unknown.items():
        more = f" and {len(others)} more" if others else ""
        kind = f"{suffix} files" if suffix else "files without a suffix"
        skip(f"{first}{more}: {kind} in a folder are not read; name them yourself to read them as text")
    if not files:
        raise InputError(problem)
    return _without_parts(files, skip)


def _without_parts(files: list[Path], skip: Skip) -> list[Path]:
    """These files, less those that belong to a LaTeX document among them, so that a paper is read once."""
    sources = {}  # of each whole document
    included: set[Path] = set()
    fragments = set()
    for file in files:
        if file.suffix.lower() in LATEX:
            folder = LatexFolder(file.resolve(), decoded)
            with suppress(InputError, OSError):  # reading it will say what is wrong
                source = folder.source(folder.main)
                if r"\begin{document}" in source:
                    sources[folder.main] = source
                    included.update(folder.files[1:])
                else:
                    fragments.add(folder.main)
    if not sources:
        return files
    figures = {main: figure_names(source) for main, source in sources.items()}
    kept = []
    for file in files:
        real = file.resolve()
        around = [main for main in sources if real.is_relative_to(main.parent)]
        is_pdf = real.suffix.lower() == ".pdf"
        if real in included or (is_pdf and any(real.stem in figures[main] for main in around)):
            continue
        if is_pdf and any(main.with_suffix("") == real.with_suffix("") for main in around):
            skip(f"{file} is taken to be typeset from the LaTeX file of its name, which is read instead")
        elif around and real in fragments:
            skip(f"{file} is a piece of LaTeX that {around[0].name} does not include; name it to read it")
        else:
            kept.append(file)
    return kept


def _matches(pattern: str, skip: Skip) -> Iterator[Path]:
    """The files that match, and those in folders that do. `glob` would follow ** round a loop of links."""
    above, is_deep, _ = pattern.partition("**")
    for top in glob.glob((os.path.dirname(above) or ".") if is_deep else pattern):
        for file in _walk(top, skip):
            if not is_deep or file.full_match(pattern) or file.full_match(f"{pattern}/**"):
                yield file


def _walk(path: str, skip: Skip) -> Iterator[Path]:
    """The file itself, or all that are in the folder and are not hidden. A linked folder is entered once."""
    if not os.path.isdir(path):
        yield Path(path)
        return
    above = Path(path).resolve().parents
    entered = set()
    for folder, folders, names in os.walk(path, onerror=skip, followlinks=True):
        real = Path(folder).resolve()
        if real in above:
            skip(f"{folder} is a link to {real}, which holds the folder that is being read")
        if real in above or real in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (Path(folder, name) for name in names if not name.startswith("."))
