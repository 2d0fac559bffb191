"""A Word file as HTML."""

import io
import zipfile
from collections.abc import Mapping
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mammoth

from .markup import Markup
from .notation import formula

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Bibliography'] => p.references:fresh
p[style-name='EndNote Bibliography'] => p.references:fresh
p[style-name^='toc '] => p.toc:fresh
"""
# The parts of an equation, by their names in MathML
_KINDS = {
    "f": "mfrac",
    "sSup": "msup",
    "sSub": "msub",
    "sSubSup": "msubsup",
    "limLow": "munder",
    "m": "mtable",
    "eqArr": "mtable",
    "mr": "mtr",
    "func": "mtr",
}


def read_docx(parts: Mapping[str, bytes]) -> Markup:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, _simplified(data) if b"oMath" in data or b"dstrike" in data else data)
    converted = mammoth.convert_to_html(
        file, style_map=_STYLES, convert_image=lambda _: [], include_embedded_style_map=False
    )
    core = ElementTree.fromstring(parts.get("docProps/core.xml", b"<none/>"))
    metadata = {"title": core.findtext("{*}title", ""), "author": core.findtext("{*}creator", "")}
    return Markup(converted.value, metadata)


def _simplified(data: bytes) -> bytes:
    """The XML with equations as text, and one kind of striking out. Mammoth knows no more than that."""
    root = ElementTree.fromstring(data)
    word = root.tag[: root.tag.find("}") + 1]  # the namespace
    for struck in root.findall(".//{*}dstrike"):
        struck.tag = f"{word}strike"
    for tag, space in (("oMathPara", " "), ("oMath", "")):
        for equation in root.findall(f".//{{*}}{tag}"):
            text = space.join(map(_equation, equation))
            equation.clear()
            equation.tag = f"{word}r"
            ElementTree.SubElement(equation, f"{word}t").text = text
    return ElementTree.tostring(root)


def _equation(element: Element) -> str:
    name = element.tag.rpartition("}")[2]
    if name == "t":
        return element.text or ""
    parts = [_equation(child) for child in element if not child.tag.endswith(("Pr", "}del"))]
    if name == "rad":
        return formula("mroot", parts[::-1])
    if name == "nary":  # a sum or an integral, with its limits
        return formula("msubsup", [_sign(element, "chr", "∫"), *parts[:2]]) + "".join(parts[2:])
    if name == "d":
        return _sign(element, "begChr", "(") + ", ".join(parts) + _sign(element, "endChr", ")")
    return formula(_KINDS.get(name, ""), parts)


def _sign(element: Element, setting: str, default: str) -> str:
    found = element.find(f"*/{{*}}{setting}")
    return default if found is None else "".join(found.attrib.values())
