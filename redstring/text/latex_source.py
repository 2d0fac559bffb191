"""The source of a LaTeX document as one text: comments out, included files in, and its macros expanded."""

import os
import re
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .tidying import visible

MAX_SOURCE = 5_000_000  # characters
_MOST_ROUNDS = 12  # macros within macros
_MOST_FILES = 2000
_COMMENT_OR_CODE = re.compile(
    r"""\\begin\{(?P<block>verbatim|Verbatim|lstlisting|minted|comment)\}(?P<code>.*?)(?:\\end\{(?P=block)\}|\Z)
      | \\verb\*?(?P<edge>[^\w\s])(?P<word>[^\n]{0,200}?)(?P=edge)
      | \\(?:url|path)\{(?P<address>[^{}\n]*)\}
      | \\href\{[^{}\n]*\}  # its words follow
      | (?P<kept>\\[\\%])
      | %[^\n]*(?:\n[ \t]*+(?!\n))?""",
    re.VERBOSE | re.DOTALL,
)
_SPELLED = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "-": "-{}"}
_ESCAPES = str.maketrans({**{sign: f"\\{sign}" for sign in "{}$&#_%"}, **_SPELLED})
_CONDITION = re.compile(r"(?<!\\newif)\\(if(?!f\b|thenelse)[a-zA-Z@]*|else|fi)(?![a-zA-Z])")
_INCLUDE = re.compile(
    r"""\\(?:input|include|subfile)(?:\s*\{([^{}]+)\}|[ ]+([\w./-]+))
      | \\(?:sub)?import\*?\{([^{}]*)\}\{([^{}]+)\}""",
    re.VERBOSE,
)
_FIGURE = re.compile(r"\\includegraphics\*?\s*(?:\[[^\[\]]*\]\s*)*\{\{?([^{}]+)\}")
_DEFINITION = re.compile(
    r"""\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|DeclareMathOperator)\*?\s*
          \{?\s*\\(?P<name>[a-zA-Z@]+|.)\s*\}?\s*(?:\[(?P<count>\d)\]\s*)?(?:\[(?P<default>[^\[\]]*)\]\s*)?(?=\{)
      | \\[gex]?def\s*\\(?P<tex_name>[a-zA-Z@]+|.)(?P<parameters>[^{}\n]{0,40})(?=\{)
      | (?P<environment>\\(?:re)?newenvironment)\*?\s*\{[^{}]*\}\s*(?:\[[^\[\]]*\]\s*)*(?=\{)""",
    re.VERBOSE,
)
_COMMAND = re.compile(r"\\([a-zA-Z]+|.)", re.DOTALL)
_ARGUMENT = re.compile(r"\s*(\\[a-zA-Z]+|\\?[^}])", re.DOTALL)
_OPTION = re.compile(r"\[([^\[\]]*)\]")


class _Macro(NamedTuple):
    body: str
    arguments: int
    default: str | None


@dataclass
class LatexFolder:
    """Reads a document's files. A name that leads out of its folder, or to a hidden file, is not followed."""

    main: Path
    decode: Callable[[Path], str]
    missing: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    size: int = 0

    def source(self, *chain: Path) -> str:
        """The last of a chain of files that include one another, with all that it includes."""
        self.files.append(chain[-1])
        self.size += chain[-1].stat().st_size
        _require_short(self.size)
        if len(self.files) > _MOST_FILES:
            raise InputError(f"it includes more than {_MOST_FILES} files")
        text = _without_false(_COMMENT_OR_CODE.sub(_uncommented, visible(self.decode(chain[-1]))))
        if len(chain) > 1:  # a part that can be typeset alone
            text = text.split(r"\begin{document}")[-1].split(r"\end{document}")[0]
        body_start = text.find(r"\begin{document}")

        def included(command: re.Match[str]) -> str:
            name = "/".join(filter(None, command.groups())).strip()
            file = self._find(name, chain[-1].parent)
            if file and file not in chain:
                return self.source(*chain, file) + " "
            if not file and command.start() > body_start:  # a preamble also names files of TeX itself
                self.missing.append(name)
            return ""

        return _INCLUDE.sub(included, text)

    def _find(self, name: str, beside: Path) -> Path | None:
        folder = self.main.parent
        for place in (folder / f"{name}.tex", folder / name, beside / f"{name}.tex", beside / name):
            file = Path(os.path.realpath(place))
            if file.is_relative_to(folder):
                is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
                if not is_hidden and os.path.isfile(file):
                    return file
        return None


def figure_names(source: str) -> set[str]:
    """The files that a document shows as pictures, without folder or ".pdf"."""
    return {name.strip().rpartition("/")[2].removesuffix(".pdf") for name in _FIGURE.findall(source)}


def _require_short(size: int) -> None:
    if size > MAX_SOURCE:
        raise InputError(f"with its included files and macros it is larger than {MAX_SOURCE // 10**6} MB")


def _uncommented(found: re.Match[str]) -> str:
    """Nothing for a comment, and for code the LaTeX that prints it as it is."""
    if found["block"] == "comment":
        return ""
    if found["block"]:
        return f"\n\n{found['code'].translate(_ESCAPES)}\n\n"
    return found["kept"] or (found["word"] or found["address"] or "").translate(_ESCAPES)


def _without_false(text: str) -> str:
    r"""The text without what stands between \iffalse and its \else or \fi."""
    pieces = []
    start = 0
    opened = 0
    depth = 0
    for found in _CONDITION.finditer(text):
        if not depth and found[1] == "iffalse":
            opened = found.start()
            depth = 1
        elif depth == 1 and found[1] in ("else", "fi"):
            pieces.append(text[start:opened])
            start = found.end()
            depth = 0
        elif depth and found[1] != "else":
            depth += -1 if found[1] == "fi" else 1
    return "".join([*pieces, text[start:]])


def expanded(text: str, fixed: Container[str]) -> str:
    """The text with its own macros written out. Those named in `fixed` keep their usual meaning."""
    macros = {}
    closing = _closing_braces(text)
    pieces = []
    position = 0
    while found := _DEFINITION.search(text, position):
        pieces.append(text[position : found.start()])
        position = closing.get(found.end(), found.end()) + 1
        if found["environment"]:  # what it holds is read, and what it puts around that is not
            if second := _ARGUMENT.match(text, position):
                position = closing.get(second.start(1), position - 1) + 1
            continue
        name = found["name"] or found["tex_name"]
        body = text[found.end() + 1 : position - 1]
        commands = _COMMAND.findall(body)
        is_simple = name not in commands and not re.search(r"\\[a-zA-Z]*@[a-zA-Z]", body)
        if is_simple and name not in fixed and re.fullmatch(r"(?:#\d|\s)*", found["parameters"] or ""):
            count = int(found["count"] or (found["parameters"] or "").count("#"))
            macros[name] = _Macro(body, count, found["default"])
    text = "".join([*pieces, text[position:]])
    for _ in range(_MOST_ROUNDS):
        before = text
        text = _expanded_once(text, macros)
        if text == before:
            break
    return text


def _expanded_once(text: str, macros: dict[str, _Macro]) -> str:
    closing = _closing_braces(text)
    pieces = []
    size = len(text)
    position = 0
    for found in _COMMAND.finditer(text):
        macro = macros.get(found[1])
        if not macro or found.start() < position:
            continue
        pieces.append(text[position : found.start()])
        position = found.end()
        arguments = []
        if macro.default is not None:
            option = _OPTION.match(text, position)
            arguments.append(option[1] if option else macro.default)
            position = option.end() if option else position
        while len(arguments) < macro.arguments and (argument := _ARGUMENT.match(text, position)):
            end = closing.get(argument.start(1))
            arguments.append(text[argument.end() : end] if end else argument[1])
            position = end + 1 if end else argument.end()
        for index, part in enumerate(re.split(r"(?<!\\)#([1-9])", macro.body)):
            piece = "".join(arguments[int(part) - 1 : int(part)]) if index % 2 else part
            if re.search(r"\\[a-zA-Z]+$", piece[-40:]):  # its name must not run into the next letters
                piece += " "
            size += len(piece)
            _require_short(size)
            pieces.append(piece)
    return "".join([*pieces, text[position:]])


def _closing_braces(text: str) -> dict[int, int]:
    """For the place of each opening brace, that of the one that closes it."""
    closing = {}
    opened = []
    for found in re.finditer(r"\\.|[{}]", text):
        if found[0] == "{":
            opened.append(found.start())
        elif found[0] == "}" and opened:
            closing[opened.pop()] = found.start()
    return closing
