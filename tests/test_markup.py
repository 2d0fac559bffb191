"""HTML, Markdown, Word, EPUB, JATS, LaTeX and reStructuredText."""

import zipfile
from html import escape

import docx
import pytest
from docx.oxml import parse_xml

import redstring as rs
from redstring.text.folders import files_in
from redstring.text.reading import read_documents

RULES = {"model": rs.RuleModel(), "progress": False}
PROSE = (
    "Mira Tolland founded Kestrel Labs in Porto, and she ran it for many years with Peter Berg, "
    "who had come from Oslo to help her."
)
CITATION = "Orr, B. (1999). Nets of Lisbon. Heron Press."
SECTIONS = {
    "Beginnings": [PROSE, "Zoë Müller joined Kestrel Labs & moved to São Paulo."],
    "Later years": rs.sample.document(2500).text.split("\n\n")[1:],
}
TABLE = [["Person", "Town"], ["Anna Holt", "Bergen"], ["", "Lyon"]]


def write_zip(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)


def write_epub(path, chapters, **more):
    names = [f"part {number}.xhtml" for number in range(len(chapters), 0, -1)]
    items = "".join(f'<item id="{name}" href="{name.replace(" ", "%20")}"/>' for name in sorted(names))
    spine = "".join(f'<itemref idref="{name}"/>' for name in names)
    package = f"""<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">
        <metadata><dc:title>Kestrel</dc:title><dc:creator>Ada Orr</dc:creator></metadata>
        <manifest>{items}</manifest><spine>{spine}</spine></package>"""
    pages = {
        f"book/{name}": f"<html><head><title/></head><body>{chapter}</body></html>"
        for name, chapter in zip(names, chapters, strict=True)
    }
    container = '<container><rootfiles><rootfile full-path="book/a.opf"/></rootfiles></container>'
    write_zip(path, {"META-INF/container.xml": container, "book/a.opf": package, **pages, **more})


def read(tmp_path, name, content=None):
    if content is not None:
        (tmp_path / name).write_text(content, "utf-8")
    return read_documents(tmp_path / name)[0]


def part(document, kind="body"):
    sections = document.sections or [rs.Section("", 0, len(document.text))]
    return "".join(document.text[s.start : s.end] for s in sections if s.kind == kind).strip()


def jats(body, front="", back=""):
    return f"""<?xml version="1.0"?><!DOCTYPE article SYSTEM "JATS-archivearticle1.dtd">
        <article><front><article-meta>{front}</article-meta></front>
        <body>{body}</body><back>{back}</back></article>"""


def latex(body, preamble=""):
    return f"\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"


def tagged(tag, texts):
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """One paper in each format, with sections, a table and a reference."""
    folder = tmp_path_factory.mktemp("paper")
    rows = f"<tr>{tagged('th', TABLE[0])}</tr>" + "".join(
        f"<tr>{tagged('td', row)}</tr>" for row in TABLE[1:]
    )
    table = f"<table>{rows}</table>"

    chapters = [f"<h2>{title}</h2>{tagged('p', texts)}" for title, texts in SECTIONS.items()]
    chapters = ["<h1>Kestrel</h1>", *chapters, f"{table}<h2>References</h2><p>{CITATION}</p>"]
    head = '<title>Kestrel</title><meta name="author" content="Ada Orr"><nav>Heron Times</nav>'
    (folder / "a.html").write_text(head + "".join(chapters), "utf-8")
    write_epub(folder / "a.epub", chapters)

    blocks = [block for title, texts in SECTIONS.items() for block in (f"## {title}", *texts)]
    lines = [f"| {' | '.join(row)} |" for row in (TABLE[0], ["-", "-"], *TABLE[1:])]
    blocks = ["--- \ntitle: Kestrel\nauthor: [Ada Orr]\n--- \n# Kestrel", *blocks, "\n".join(lines)]
    (folder / "a.md").write_text("\n\n".join([*blocks, "## References", CITATION]), "utf-8")

    word = docx.Document()
    word.core_properties.title = "Kestrel"
    word.core_properties.author = "Ada Orr"
    word.add_heading("Kestrel", 0)
    for title, texts in SECTIONS.items():
        word.add_heading(title, 2)
        for text in texts:
            word.add_paragraph(text)
    for row, texts in zip(word.add_table(3, 2).rows, TABLE, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    word.add_heading("References", 2)
    word.add_paragraph(CITATION)
    word.save(folder / "a.docx")

    body = "".join(
        f"<sec><title>{title}</title>{tagged('p', texts)}</sec>" for title, texts in SECTIONS.items()
    )
    front = """<title-group><article-title>Kestrel</article-title></title-group><contrib-group><contrib>
        <name><surname>Orr</surname><given-names>Ada</given-names></name></contrib></contrib-group>"""
    back = f"<ref-list><title>References</title><ref>{CITATION}</ref></ref-list>"
    (folder / "a.nxml").write_text(jats(body.replace("ë", "&euml;") + table, front, back), "utf-8")

    blocks = [block for title, texts in SECTIONS.items() for block in (rf"\section{{{title}}}", *texts)]
    body = "\n\n".join(blocks).replace("&", r"\&").replace("ë", r"\"e").replace("ã", r"\~{a}")
    body += r"\begin{tabular}{ll}" + r"\\ \hline ".join(" & ".join(row) for row in TABLE) + r"\end{tabular}"
    body += rf"\begin{{thebibliography}}{{9}}\bibitem{{orr}} {CITATION}\end{{thebibliography}}"
    (folder / "a.tex").write_text(latex(body, r"\title{Kestrel}\author{Ada Orr\\Heron College}"), "utf-8")
    return folder


@pytest.mark.parametrize("suffix", [".html", ".docx", ".epub", ".nxml", ".tex"])
async def test_a_text_gives_the_same_graph_in_every_format(paper, suffix):
    expected = await rs.build_graph(paper / "a.md", **RULES)
    graph = await rs.build_graph(paper / f"a{suffix}", **RULES)
    document = graph.parts[0].document
    assert document.text == expected.parts[0].document.text
    assert document.sections == expected.parts[0].document.sections
    assert (
        document.metadata == expected.parts[0].document.metadata == {"title": "Kestrel", "author": "Ada Orr"}
    )
    columns = ["source_name", "predicate", "target_name", "section"]
    assert graph.triples[columns].equals(expected.triples[columns]) and len(graph.triples) > 3
    names = set(graph.entities["name"])
    assert names == set(expected.entities["name"]) and "Anna Holt" in names and "Heron Press" not in names
    assert part(document, "references") == f"References\n\n{CITATION}"


@pytest.mark.parametrize(
    "tag", ["<title>", "<script>", "<style>", "<textarea>", "<!--", "<s>", "<select>", "<name>", "<svg>"]
)
@pytest.mark.parametrize("opening", ["Anna Holt edits the ", ""])
def test_a_stray_tag_in_markdown_is_a_word(tmp_path, tag, opening):
    text = f"{opening}{tag} of the page.\n\n{PROSE}"
    assert read(tmp_path, "a.md", text).text == text


def test_html_that_is_meant_in_markdown_is_read_as_html(tmp_path):
    text = "<!-- draft -->\n\n<script>\nrun()\n</script>\n\nAnna <b>Holt</b>[^1] left `<i>`.\n\n[^1]: Ibid."
    assert read(tmp_path, "a.md", text).text == "Anna Holt left <i>.\n\nIbid."


@pytest.mark.parametrize("depth", [10, 60])
def test_a_deep_list_is_read_to_its_end(tmp_path, depth):
    items = [f"Item {n}" for n in range(depth)]
    text = "\n".join("  " * n + f"- {item}" for n, item in enumerate(items))
    assert read(tmp_path, "a.md", f"{text}\n\n{PROSE}").text.split("\n\n") == [*items, PROSE]


def test_unclosed_tags_lose_nothing(tmp_path):
    assert read(tmp_path, "a.html", "<div><font>Porto. " * 1500).text.count("Porto.") == 1500


def test_a_page_keeps_its_body_apart_from_its_furniture_and_references(tmp_path):
    page = f"""<div id="cookie-notice"><p>{PROSE.replace("Kestrel", "Cookie")}</div>
        <header><a href="/">Heron Times</a><nav>Home</nav></header><div>Donate now</div>
        <main><header><h1>Kestrel Labs</h1></header>
        <p>It began in 1990.<sup class="reference"><a href="#cite_note-1">[1]</a></sup>
        <div class="share-tools">Share on Heron</div>
        <section id="related-work"><h2>Related work<span class="mw-editsection">[edit]</span></h2>
        <p>None.</section>
        <aside><p>{PROSE}</aside>
        <h2>Notes</h2><ol class="references"><li>Orr, ISBN 12</ol>
        <table class="navbox"><tr><td>Other firms<td>Heron Systems</table></main>
        <footer>Privacy policy</footer>"""
    document = read(tmp_path, "a.html", page)
    assert part(document) == f"Kestrel Labs\n\nIt began in 1990.\n\nRelated work\n\nNone.\n\n{PROSE}"
    assert part(document, "references") == "Notes\n\nOrr, ISBN 12"
    assert all(word in part(document, "furniture") for word in ("Cookie", "Donate", "Other firms", "Privacy"))
    assert document.furniture == ("menus", "edit links")


@pytest.mark.parametrize(
    "page",
    [
        f'<div class="has-sidebar cookies-accepted"><p>{PROSE}</div>',
        f'<h1>Kestrel</h1><div class="page toc"><p>{PROSE}</div>',
        f"<div><p>{PROSE}</div><main><p>{PROSE.upper()}</main>",
        f"<h2>Contents</h2><ul><li>One</ul><p>{PROSE}",
        f"<h1>Contents</h1><ul><li>One</ul><h3>One</h3><p>{PROSE}",
        f"<h1>References</h1><p>{CITATION}<p><b>Appendix</b><p>{PROSE}",
        f"<h1>References</h1><p>{CITATION}<p>Figure 1. {PROSE}",
        f"<div role=doc-bibliography><h1>Sources</h1>{CITATION}</div><h2>More</h2><p>{PROSE}",
        f"<h1>References</h1><p>{CITATION}<div role=doc-endnotes>{PROSE}</div>",
    ],
    ids=range(9),
)
def test_prose_is_never_taken_for_furniture_or_references(tmp_path, page):
    body = part(read(tmp_path, "a.html", page))
    assert PROSE in body and CITATION not in body


def test_a_books_licence_is_set_apart(tmp_path):
    start = "<p>The Project Gutenberg eBook of Kestrel<p>*** START OF THE PROJECT GUTENBERG EBOOK KESTREL ***"
    write_epub(
        tmp_path / "a.epub", [start, PROSE, '<div class="pg-boilerplate">Give to the Foundation.</div>']
    )
    document = read(tmp_path, "a.epub")
    assert part(document) == PROSE and "Foundation" in part(document, "licence")


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ("<tr><th><th>Town<tr><td>Anna<td>Oslo", ["Town", "Anna | Town: Oslo"]),
        ("<tr><td>Anna<td>1970<td>Oslo<tr><td><td><td>Lyon", ["Anna | 1970 | Oslo", "|  | Lyon"]),
        ("<tr><th>Born<td>Oslo<tr><th>Died<td>Lyon", ["Born | Oslo", "Died | Lyon"]),
        (
            "<tr><th rowspan=2>Drug<th colspan=2>Dose<tr><th>low<th>high"
            "<tr><td rowspan=2>A<td>1<td>2<tr><td>3<td><p>Oslo<p>Lyon",
            [
                "Drug | Dose",
                "Drug | low | high",
                "Drug: A | Dose low: 1 | Dose high: 2",
                "Drug: A | Dose low: 3 | Dose high: Oslo; Lyon",
            ],
        ),
        ("<tr><td>Home<td><h1>Porto</h1><p>It rained.", ["Home", "Porto", "It rained."]),
    ],
    ids=["empty corner", "no header", "named rows", "spans", "layout"],
)
def test_a_row_stays_whole_and_its_cells_in_their_columns(tmp_path, rows, lines):
    assert read(tmp_path, "a.html", f"<table>{rows}</table>").text.split("\n\n") == lines


async def test_every_chunk_of_a_long_table_names_the_columns(tmp_path):
    (tmp_path / "a.md").write_text("| Person | Town |\n|-|-|\n" + "| Anna Holt | Porto |\n" * 60)
    graph = await rs.build_graph(tmp_path / "a.md", chunk_size=400, **RULES)
    lines = {line for chunk in graph.parts[0].chunks[1:] for line in chunk.text.split("\n\n")}
    assert lines == {"Person: Anna Holt | Town: Porto"}


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("Tyr<sup>369</sup> and Ser<sup>15</sup>", "Tyr369 and Ser15"),
        ("Tyr³⁶⁹ binds Ca²⁺", "Tyr369 binds Ca²⁺"),
        ("tyrosine<sup>369</sup>", "tyrosine [369]"),
        ("dΩ<sup>2</sup> and dΦ<sup>2</sup>", "dΩ² and dΦ²"),
        ("Tolland<sup>a</sup> and Wei Li<sup>1,*</sup>", "Tolland [a] and Wei Li [1,*]"),
        (
            "STAT3<sup>12</sup> and IL-6<sup>3</sup> in 1999<sup>4</sup>",
            "STAT3 [12] and IL-6 [3] in 1999 [4]",
        ),
        ('STAT3<sup><a href="#r12">12</a></sup> binds', "STAT3 binds"),
        ("<sup>1</sup>Heron College dates <sup>14</sup>C", "[1] Heron College dates ¹⁴C"),
        (
            "Anna Holt<sup>1,2</sup> owned 10<sup>6</sup> km<sup>2</sup>.<sup>3</sup>",
            "Anna Holt owned 10⁶ km².",
        ),
        ("2<sup>n</sup>, 10<sup>0.5</sup>, 3x10<sup>8</sup>, 4<sup>th</sup>", "2^n, 10^(0.5), 3x10⁸, 4th"),
        ("Ca<sup>2</sup><sup>+</sup>, CD4<sup>+</sup>, Apoe<sup>tm1</sup>", "Ca²+, CD4+, Apoe^(tm1)"),
        ("<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>", "1/(x^2)"),
    ],
)
def test_a_superscript_keeps_its_content_and_joins_no_name(tmp_path, html, text):
    assert read(tmp_path, "a.html", html).text == read(tmp_path, "a.md", html).text == text


async def test_a_notes_mark_makes_no_second_entity(tmp_path):
    text = "Mira Tolland<sup>a</sup> studies STAT3<sup>12</sup>. Later Mira Tolland cloned STAT3."
    (tmp_path / "a.html").write_text(text)
    graph = await rs.build_graph(tmp_path / "a.html", **RULES)
    assert sorted(graph.entities["name"]) == ["Mira Tolland", "STAT3"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "She founded ~~Heron Systems~~ Kestrel Labs."),
        ("a.html", "She founded <del>Heron</del> <s>Systems</s> Kestrel Labs <strike>Ltd</strike>."),
        ("a.html", 'She founded <span style="text-decoration: line-through">Heron</span> Kestrel Labs.'),
        ("a.tex", r"She founded \sout{Heron Systems} Kestrel Labs."),
        ("a.xml", jats("<p>She founded <strike>Heron Systems</strike> Kestrel Labs.</p>")),
    ],
    ids=range(5),
)
def test_what_is_struck_out_is_not_read(tmp_path, name, content):
    assert read(tmp_path, name, content).text == "She founded Kestrel Labs."


def test_a_word_file_keeps_its_equations_and_not_what_is_struck_out(tmp_path):
    word = docx.Document()
    paragraph = word.add_paragraph("She found ")
    paragraph.add_run("Heron ").font.strike = True
    paragraph.add_run("Systems ").font.double_strike = True
    equation = """<oMath xmlns="http://schemas.openxmlformats.org/officeDocument/2006/math"><r><t>y=</t></r>
        <f><fPr/><num><r><t>a+b</t></r></num><den><sSup><e><r><t>c</t></r></e><sup><r><t>2</t></r></sup></sSup>
        </den></f></oMath>"""
    paragraph._p.append(parse_xml(equation))
    word.add_paragraph().add_run("References").bold = True
    word.add_paragraph(CITATION)
    word.save(tmp_path / "a.docx")
    assert part(read(tmp_path, "a.docx")) == "She found y=(a+b)/(c^2)"


def test_a_jats_article_is_read_without_its_markup(tmp_path):
    front = """<article-id pub-id-type="doi">10.1/a</article-id>
        <pub-date><month>3</month><year>2020</year></pub-date>
        <permissions><license><license-p>Free to all.</license-p></license></permissions>
        <abstract><p>We counted.</p></abstract>"""
    body = """<sec><label>1</label><title>Nets</title><!-- check --><p>STAT3<sup><xref rid="r">1</xref></sup>
        binds <inline-formula><alternatives><tex-math>\\alpha</tex-math>
        <m:math xmlns:m="http://www.w3.org/1998/Math/MathML"><m:mi>α</m:mi></m:math></alternatives></inline-formula>.</p>
        </sec>"""
    back = """<ref-list><ref><element-citation><source>Nets</source><year>1999</year></element-citation>
        </ref></ref-list>"""
    document = read(tmp_path, "a.xml", jats(body, front, back))
    assert part(document) == "Abstract\n\nWe counted.\n\n1 Nets\n\nSTAT3 binds α."
    assert (part(document, "references"), part(document, "licence")) == ("Nets 1999", "Free to all.")
    assert document.metadata == {"date": "2020-03", "doi": "10.1/a"}


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("It rose 5\\% % ask Heron\nin Porto.\n% a note\n\nIt fell.", "It rose 5% in Porto.\n\nIt fell."),
        (r"One \iffalse Heron \ifx a\fi \fi two\begin{comment}Heron\end{comment}.", "One two."),
        (r"\lab{} hired \who{Holt} and \who[Ben]{Orr}.", "Kestrel Labs hired Anna Holt and Ben Orr."),
        (r"Erd\H{o}s, G\"odel and Fran\c{c}ois~\citep[p.~3]{a,b}\label{x}.", "Erdős, Gödel and François."),
        (
            r"TNF-$\alpha$, CO$_2$, Tyr$^{369}$, $10^{-9}$, $\frac{a+b}{c_i}$",
            "TNF-α, CO2, Tyr369, 10-⁹, (a+b)/(c_i)",
        ),
        (
            r"$a<b$ and \unknown{kept} \textcolor{red}{words} \url{a.example/%7e_b}",
            "a<b and kept words a.example/%7e_b",
        ),
        (r"Holt\footnote{Of Porto.} left. \verb|\input{x} %|", "Holt left. \\input{x} %\n\nOf Porto."),
        (r"See \href{a.example/%7e}{the site} now.", "See the site now."),
        (r"\begin{itemize}\item One \item[B:] Two\end{itemize}", "One\n\nB: Two"),
    ],
    ids=range(9),
)
def test_latex_is_read_as_it_would_be_printed(tmp_path, source, text):
    preamble = r"""\def\firm{Kestrel}\newcommand{\lab}{\firm\ Labs}\newcommand\who[2][Anna]{#1 #2}
        \newenvironment{tight}{\begin{list}{}{}}{\end{list}}"""
    assert read(tmp_path, "a.tex", latex(source, preamble)).text == text


def test_latex_includes_only_files_of_its_own_folder(tmp_path, caplog):
    folder = tmp_path / "paper"
    (folder / "parts").mkdir(parents=True)
    (tmp_path / "private.tex").write_text("Private.")
    (folder / ".hidden").write_text("Private.")
    (folder / "link.tex").symlink_to(tmp_path / "private.tex")
    (folder / "parts" / "one.tex").write_text(r"Porto. \input{parts/one}")
    names = ["parts/one", "../private", tmp_path / "private.tex", "link", ".hidden"]
    document = read(folder, "a.tex", latex("".join(rf"\input{{{name}}}" for name in names)))
    assert document.text == "Porto." and "../private" in caplog.text and document.furniture
    assert folder / "parts" / "one.tex" not in files_in(str(folder), print)


def test_restructured_text_is_read_and_includes_no_file(tmp_path):
    (tmp_path / "private.txt").write_text("Private.")
    text = f"Porto\n=====\n\n:Author: Ada Orr\n\n*Anna* left.\n\n.. include:: {tmp_path}/private.txt\n\n"
    document = read(tmp_path, "a.rst", f"{text}.. unknown::\n\n   {PROSE}")
    assert "Anna left." in document.text and PROSE in document.text and "Private." not in document.text
    assert document.sections[0].title == "Porto" and document.metadata["author"] == "Ada Orr"
    assert "ERROR" not in document.text


DOUBLING = "".join(rf"\def\{a}{{{f'\\{b}' * 30}}}" for a, b in zip("abcdefg", "bcdefgh", strict=True))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", "<settings/>", "holds <settings>, and the only XML that is read is a JATS article"),
        ("a.xml", "<article><front>", "not well-formed"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "a.txt">]><article><body>&e;</body></article>', "entity"),
        ("a.xml", f"<set>{'<article><front/></article>' * 2}</set>", "holds 2 articles"),
        ("a.epub", "hello", "no .epub file"),
        ("a.md", ">" * 5000, "nested too deeply"),
        ("a.tex", rf"{DOUBLING}\a", "larger than 5 MB"),
        ("a.tex", r"\begin{list}{" * 40, "do not match"),
        ("a.tex", "Holt \\cite{a left.\n\nShe came back.", "never closed"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(rs.InputError, match=f"{name}.*{cause}"):
        read(tmp_path, name, content)


def test_other_xml_in_a_folder_stops_nothing(tmp_path):
    (tmp_path / "a.xml").write_text("<settings/>")
    (tmp_path / "b.xml").write_text(jats("<p>Porto.</p>"))
    skipped = []
    assert [document.text for document in read_documents(tmp_path, None, skipped)] == ["Porto."]
    assert len(skipped) == 1 and "JATS" in skipped[0]


def test_a_locked_or_oversized_book_is_refused_and_a_locked_font_is_no_matter(tmp_path):
    def lock(name):
        return {"META-INF/encryption.xml": f'<encryption><CipherReference URI="book/{name}"/></encryption>'}

    write_epub(tmp_path / "a.epub", ["Porto."], **lock("font.otf"))
    assert read(tmp_path, "a.epub").text == "Porto."
    write_epub(tmp_path / "a.epub", ["Porto."], **lock("part%201.xhtml"))
    with pytest.raises(rs.InputError, match="DRM"):
        read(tmp_path, "a.epub")
    write_epub(tmp_path / "a.epub", [" " * 50_000_001])
    with pytest.raises(rs.InputError, match="larger than 50 MB"):
        read(tmp_path, "a.epub")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("koi8-r", "Анна Петрова"), ("euc-jp", "田中花子"), ("iso-8859-15", "Zoë paid 5 €.")],
)
def test_a_page_is_read_in_the_encoding_that_it_declares(tmp_path, encoding, text):
    (tmp_path / "a.html").write_bytes(f'<meta charset="{encoding}"><p>{text}'.encode(encoding))
    assert read_documents(tmp_path / "a.html")[0].text == text
