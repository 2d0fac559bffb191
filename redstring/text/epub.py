"""An EPUB book as HTML."""

import posixpath
import re
from collections.abc import Callable, Mapping
from urllib.parse import unquote
from xml.etree import ElementTree

from selectolax.lexbor import LexborHTMLParser

from ..errors import InputError
from .markup import Markup, closed_tags

_FIELDS = {"title": "title", "author": "creator", "date": "date"}


def read_epub(parts: Mapping[str, bytes], decode: Callable[[bytes], str]) -> Markup:
    container = ElementTree.fromstring(parts["META-INF/container.xml"])
    package_name = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    package = ElementTree.fromstring(parts[package_name])
    items = {item.get("id"): item.attrib for item in package.iterfind("{*}manifest/{*}item")}
    spine = [items[entry.get("idref")] for entry in package.iterfind("{*}spine/{*}itemref")]
    locks = ElementTree.fromstring(parts.get("META-INF/encryption.xml", b"<none/>"))
    locked = {
        unquote(lock.attrib["URI"]) for lock in locks.iterfind(".//{*}CipherReference")
    }  # or just fonts
    chapters = []
    for address in dict.fromkeys(item["href"] for item in spine if "image" not in item.get("media-type", "")):
        name = posixpath.normpath(posixpath.join(posixpath.dirname(package_name), unquote(address)))
        if name in locked:
            raise InputError("it is locked with DRM; use a copy without that")
        if body := LexborHTMLParser(closed_tags(decode(parts[name]))).body:
            chapters.append(re.sub(r"(?<=^<)body|(?<=</)body(?=>$)", "section", body.html or ""))
    metadata = {}
    for key, tag in _FIELDS.items():
        values = [element.text or "" for element in package.iterfind(f"{{*}}metadata//{{*}}{tag}")]
        metadata[key] = "; ".join(values if key == "author" else values[:1])
    return Markup("".join(chapters), metadata)
