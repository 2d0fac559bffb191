"""Markdown and reStructuredText as HTML."""

import re
from collections.abc import Iterable
from contextlib import suppress
from html import escape

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from .markup import Markup
from .paragraphs import BLOCKS
from .tidying import visible

_FRONT_MATTER = re.compile(r"(?s)\A---[ \t]*\n(\w[\w-]*:.*?)\n(?:---|\.\.\.)[ \t]*\n")
_TAG = re.compile(r"<(?:!--|/?([a-zA-Z][\w-]*))")
_END_TAG = re.compile(r"</([a-zA-Z][\w-]*)")
_NEED_NO_END = {*BLOCKS, "a", "img", "wbr", "col", "source", "input", "meta", "link", "thead", "tbody"}
_HIDE_TEXT = {"title", "script", "style", "template", "noscript", "nav", "select", "iframe", "plaintext"}
_KEYS = {"title": "title", "author": "author", "authors": "author", "date": "date", "doi": "doi"}


def read_markdown(text: str) -> Markup:
    text = visible(text)
    declared = {}
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        with suppress(yaml.YAMLError, AttributeError):  # it need not be YAML, nor a mapping
            fields = yaml.load(front[1], yaml.BaseLoader).items()
            declared = {key.lower(): _as_text(value) for key, value in fields}
    if abstract := declared.get("abstract"):
        text = f"{abstract}\n\n{text}"
    # At its own limit of nesting, the parser drops the rest of the file without a word.
    parser = MarkdownIt(options_update={"maxNesting": 10**6}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.add_render_rule("footnote_ref", lambda *_: "")
    parser.add_render_rule("footnote_reference_open", lambda *_: "<div role=doc-endnotes>")
    parser.add_render_rule("footnote_reference_close", lambda *_: "</div>")
    tokens = parser.parse(text)
    _show_stray_tags([token for token in tokens if token.type == "html_block"], {"title", "plaintext"})
    for token in tokens:
        _show_stray_tags([child for child in token.children or () if child.type == "html_inline"], _HIDE_TEXT)
    metadata = {_KEYS[key]: value for key, value in declared.items() if key in _KEYS}
    return Markup(parser.renderer.render(tokens, parser.options, {}), metadata, keep_lines=True)


def _as_text(value: object) -> str:
    """A field of the front matter: a text, or a list of texts or of people with names."""
    items = value if isinstance(value, list) else [value]
    names = [item.get("name") if isinstance(item, dict) else item for item in items]
    return "; ".join(dict.fromkeys(name for name in names if isinstance(name, str)))


def _show_stray_tags(tokens: list[Token], always: Iterable[str]) -> None:
    """A tag that is never closed is a word of the text, and must not swallow what follows it."""
    if not tokens:
        return
    closed = {name.lower() for token in tokens for name in _END_TAG.findall(token.content)}
    meant = {*closed, *_NEED_NO_END}.difference(always)
    for token in tokens:
        token.content = _escaped(token.content, meant)


def _escaped(html: str, meant: set[str]) -> str:
    last_comment_end = html.rfind("-->")

    def shown(tag: re.Match[str]) -> str:
        is_meant = tag.start() < last_comment_end if tag[0] == "<!--" else tag[1].lower() in meant
        return tag[0] if is_meant else escape(tag[0])

    return _TAG.sub(shown, html)


def read_rst(text: str) -> Markup:
    from docutils.core import publish_parts

    settings = {
        "_disable_config": True,
        "file_insertion_enabled": False,  # a document reads no other file or address
        "raw_enabled": False,
        "report_level": 3,  # its report of a directive that it does not know holds the directive's text
        "warning_stream": False,
        "title": "",
        "halt_level": 5,
        "syntax_highlight": "none",
        "embed_stylesheet": False,
    }
    parts = publish_parts(text, writer="html5", settings_overrides=settings)
    return Markup(parts["whole"], keep_lines=True)
