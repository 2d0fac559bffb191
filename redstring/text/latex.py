"""A LaTeX document as HTML."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape, unescape
from pathlib import Path
from typing import Any

from more_itertools import split_at
from pylatexenc import latex2text, latexwalker, macrospec

from ..errors import InputError, log
from .latex_source import LatexFolder, expanded
from .markup import Markup
from .notation import formula
from .paragraphs import CUT

type _Node = Any  # one of pylatexenc's

_CITATIONS = """cite citep citet citealp citealt citeauthor citeyear citeyearpar citenum Cite Citet Citep
    nocite parencite textcite Textcite autocite footcite supercite onlinecite shortcite newcite"""
# Commands by their arguments, where "[" is an optional one, "{" one that is needed, and "*" a star.
_DROPPED = {
    "*[[{": _CITATIONS,
    "*[{": """label ref eqref autoref cref Cref pageref vref index includegraphics bibliography
        bibliographystyle vspace hspace color rowcolor cellcolor pagestyle thispagestyle pagenumbering
        cline phantom hphantom vphantom sout xout st deleted todo usepackage documentclass documentstyle
        hypersetup captionsetup graphicspath affiliation affil address institute email orcid thanks inst
        titlerunning authorrunning shorttitle shortauthors ead cortext orcidID bibitem
        linespread input noalign""",
    "[{{": "setlength addtolength setcounter addtocounter rule markboth fontsize",
    "[{{{": "addcontentsline definecolor specialrule",
    "*{[{[": "newtheorem",
    "[": "toprule midrule bottomrule addlinespace footnotemark linebreak pagebreak",
}
_LAST_ARGUMENT = {
    "[{{": "textcolor colorbox href foreignlanguage scalebox rotatebox raisebox parbox bibinfo bibfield",
    "*{{{": "resizebox",
    "[{": "hyperref makecell shortstack added",
}
_LEVELS = {"part": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
_TAGS = {
    **{name: f"h{level}" for name, level in _LEVELS.items()},
    **dict.fromkeys(("caption", "keywords"), "div"),
    "textsuperscript": "sup",
    "textbf": "b",
}
_FRONT = ("title", "author", "date")
_OTHERS = {
    "*[{": " ".join([*_TAGS, *_FRONT, "footnote", "footnotetext", "abstract"]),
    "[{{": "frac dfrac tfrac nicefrac replaced",
    "[{{{": "multicolumn",
    "[{[{[{": "multirow",
}
_ENVIRONMENTS = {
    "[{": "tabular longtable minipage thebibliography multicols subfigure subtable adjustbox spacing",
    "{[{": "tabular* tabularx tabulary",
    "[{{": "wrapfigure wraptable list",
    "[": "itemize enumerate description algorithm algorithmic tcolorbox sidewaystable",
}
_DRAWINGS = ("tikzpicture", "picture", "pspicture", "filecontents", "CCSXML")
_MATHS = re.compile(r"(?:equation|eqnarray|align|alignat|flalign|gather|multline|displaymath|math)\*?")
_SIGNS = {"par": "<p>", "newline": "<br>", "and": "; ", "And": "; ", "AND": "; ", "today": "", "xspace": " "}
_SIGNS |= {"maketitle": "", "LaTeX": "LaTeX", "TeX": "TeX", "newblock": " ", "textasciicircum": "^"}
_SPACING = re.compile(  # commands whose arguments are not in braces
    r"""\\cmidrule[^{}\n]{0,20}\{[\d -]*\}
      | \\[a-z]*(?:skip|indent|sep|kern)\s*+=?\s*+-?[\d.]+\s*(?:pt|mm|cm|in|em|ex)""",
    re.VERBOSE,
)
_LINE_END = "<wbr> "
_SYMBOLS = latex2text.LatexNodes2Text()


def _by_name(groups: dict[str, str]) -> dict[str, str]:
    return {name: arguments for arguments, names in groups.items() for name in names.split()}


_UNREAD = _by_name(_DROPPED)
_WRAPPERS = _by_name(_LAST_ARGUMENT)
_COMMANDS = _UNREAD | _WRAPPERS | _by_name(_OTHERS)
_FIXED = {*_TAGS, *_FRONT, *_CITATIONS.split(), "item", "bibitem", "footnote", "label", "begin", "end"}


def read_latex(path: Path, decode: Callable[[Path], str]) -> Markup:
    folder = LatexFolder(path.resolve(), decode)
    source = expanded(folder.source(folder.main), fixed=_FIXED)
    if folder.missing:
        names = ", ".join(folder.missing)
        log.warning(f"{path} is read without {names}, which it includes but which its folder does not hold")
    preamble, _, body = (
        source.partition(r"\begin{document}") if r"\begin{document}" in source else ("", "", source)
    )
    writer = _HtmlWriter()
    writer.html(_parsed(preamble))  # for the title and the authors
    writer.notes.clear()
    html = writer.html(_parsed(body.partition(r"\end{document}")[0]))
    title = "".join(f"<h1>{title}</h1>" for title in writer.front["title"][-1:])
    notes = "".join(f"<div role=doc-endnotes>{note}</div>" for note in writer.notes)
    metadata = {key: _plain("; ".join(values)) for key, values in writer.front.items()}
    left_out = ["included files that are not in the folder"] if folder.missing else []
    return Markup(title + html + notes, metadata, left_out)


class _Parser(latexwalker.LatexWalker):
    """pylatexenc goes back at each brace or environment that is never closed, which can take for ever."""

    steps = 0

    def get_token(self, *place: Any, **options: Any) -> Any:
        self.steps += 1
        if self.steps > 5 * len(self.s) + 1000:
            raise InputError("its braces or environments do not match; mend it, or read its PDF")
        return super().get_token(*place, **options)


def _parsed(source: str) -> list[_Node]:
    context = latexwalker.get_default_latex_context_db()
    context.add_context_category(
        "redstring",
        prepend=True,
        macros=[macrospec.MacroSpec(*command) for command in _COMMANDS.items()],
        environments=[macrospec.EnvironmentSpec(*named) for named in _by_name(_ENVIRONMENTS).items()],
        specials=[macrospec.SpecialsSpec(sign, macrospec.MacroStandardArgsParser("{")) for sign in "^_"],
    )
    walker = _Parser(_SPACING.sub(" ", source), context, tolerant_parsing=True)
    return walker.get_latex_nodes()[0]


def _require_closed(node: _Node) -> None:
    """What is not read must not take the rest of the document with it."""
    source = node.latex_verbatim()
    is_open = source.count("{") > source.count("}") or source.count(r"\begin") > source.count(r"\end")
    if is_open and "\n\n" in source.strip():
        raise InputError(f"{source[:30]!r} is never closed")


def _plain(html: str) -> str:
    text = unescape(re.sub(rf"<sup>.*?</sup>|<[^>]*>|{CUT}", "", html))
    return "; ".join(filter(None, map(str.strip, text.split(";"))))


@dataclass
class _HtmlWriter:
    front: dict[str, list[str]] = field(default_factory=lambda: {key: [] for key in _FRONT})
    notes: list[str] = field(default_factory=list)
    in_maths: bool = False

    def html(self, nodes: Sequence[_Node]) -> str:
        pieces = [""]
        for node in nodes:
            if getattr(node, "specials_chars", "") in ("^", "_"):
                pieces.append(self._script(node, pieces.pop()))
            else:
                pieces.append(self._node(node))
        return "".join(pieces)

    def _script(self, node: _Node, base: str) -> str:
        script = "".join(self._arguments(node))
        if not self.in_maths:  # as in a file's name
            return base + node.specials_chars + script
        if node.specials_chars == "_":
            return formula("msub", [base, script])
        if script in ("∘", "′"):
            return base + script.replace("∘", "°")
        return formula("msup", [base, script]) if base else f"<sup>{script}</sup>"

    def _node(self, node: _Node) -> str:
        match node:
            case latexwalker.LatexCharsNode():
                return re.sub(r"\n\s*\n", " " if self.in_maths else "<p>", escape(node.chars, quote=False))
            case latexwalker.LatexGroupNode():
                is_bold = node.nodelist and _command(node.nodelist[0]) in ("bf", "bfseries")
                return (
                    f"<b>{self.html(node.nodelist)}</b>"
                    if is_bold and not self.in_maths
                    else self.html(node.nodelist)
                )
            case latexwalker.LatexMathNode():
                return self._maths(node, is_displayed=node.displaytype == "display")
            case latexwalker.LatexEnvironmentNode():
                return self._environment(node)
            case latexwalker.LatexMacroNode():
                return self._macro(node)
        return escape(_SYMBOLS.node_to_text(node))

    def _maths(self, node: _Node, is_displayed: bool) -> str:
        outer = self.in_maths
        self.in_maths = True
        text = self.html(node.nodelist).strip()
        self.in_maths = outer
        return f" {text} " if is_displayed else text

    def _arguments(self, node: _Node) -> list[str]:
        """Those in braces, without the options."""
        given = node.nodeargd
        pairs = zip(given.argspec, given.argnlist, strict=False) if given else ()
        return [self._node(argument) for sort, argument in pairs if sort == "{"]

    def _option(self, node: _Node) -> str:
        return (
            f"{self._node(node.nodeargd.argnlist[0])} "
            if node.nodeargd and any(node.nodeargd.argnlist)
            else ""
        )

    def _macro(self, node: _Node) -> str:
        name = node.macroname
        if name in _UNREAD:
            _require_closed(node)
            return "<p>" if name == "bibitem" else CUT + node.macro_post_space
        if name == "\\":
            return _LINE_END
        if name == "item":
            return f"<p>{self._option(node)}"
        if name in _SIGNS:
            return _SIGNS[name]
        arguments = self._arguments(node)
        last = "".join(arguments[-1:])
        if name in _FRONT:
            affiliations = f"{_LINE_END}[^;]*"
            self.front[name].append(re.sub(affiliations, "", last) if name == "author" else last)
            return ""
        if name in ("footnote", "footnotetext"):
            self.notes.append(last)
            return CUT
        if name == "abstract":
            return f"<h2>Abstract</h2>{last}<p>"
        if name in _TAGS:
            return last if self.in_maths else f"<{_TAGS[name]}>{last}</{_TAGS[name]}>"
        if name in _WRAPPERS or name in ("multicolumn", "multirow"):
            return last
        if name in ("replaced", "texorpdfstring"):
            return "".join(arguments[:1])
        if name.endswith("frac") or name == "sqrt":
            return formula("msqrt" if name == "sqrt" else "mfrac", arguments)
        is_accent = len(name) == 1 or name in ("hat", "bar", "tilde", "vec", "dot", "ddot", "not")
        if arguments and not is_accent:
            return "".join(arguments)
        symbol = escape(_SYMBOLS.node_to_text(node))
        return symbol + node.macro_post_space if self.in_maths else symbol

    def _environment(self, node: _Node) -> str:
        name = node.environmentname
        if name.rstrip("*") in _DRAWINGS:
            _require_closed(node)
            return ""
        if self.in_maths or _MATHS.fullmatch(name):
            return self._maths(node, is_displayed=True)
        if name.startswith(("tabular", "longtable")):
            return self._table(node.nodelist)
        inside = self.html(node.nodelist)
        if name == "thebibliography":
            return f"<div role=doc-bibliography><h2>References</h2>{inside}</div>"
        return f"<h2>Abstract</h2><div>{inside}</div>" if name == "abstract" else f"<div>{inside}</div>"

    def _table(self, nodes: Sequence[_Node]) -> str:
        rows = []
        for row in split_at(nodes, lambda node: _command(node) in ("\\", "tabularnewline")):
            cells = split_at(row, lambda node: getattr(node, "specials_chars", "") == "&")
            rows.append(f"<tr>{''.join(map(self._cell, cells))}</tr>")
        return f"<table>{''.join(rows)}</table>"

    def _cell(self, nodes: Sequence[_Node]) -> str:
        wide = [
            self._arguments(node)[0] for node in nodes if _command(node) == "multicolumn" and node.nodeargd
        ]
        return f'<td colspan="{escape("".join(wide))}">{self.html(nodes)}</td>'


def _command(node: _Node) -> str:
    return getattr(node, "macroname", "")
