"""Tables of abstracts as databases and spreadsheets save them, and the metadata that they give."""

import csv
import io
import json
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import redstring as rs
from redstring.export import to_csv
from redstring.text.reading import read_documents

RULES = {"model": rs.RuleModel(), "progress": False}
FIRST = 'Anna Holt founded Kestrel Labs; it makes "smart" nets, and sells them in São Paulo.'
SECOND = "Peter Berg visited Oslo, where he was told of the nets.\n\nHe bought a few of them."
HEADER = ["id", "Author", "Abstract", "Year"]
ROWS = [["007", "Müller, Z.", FIRST, 2004], ["12", "Berg, P.", SECOND, ""]]
READ = [("007", FIRST, {"Author": "Müller, Z.", "Year": 2004}), ("12", SECOND, {"Author": "Berg, P."})]


def separated(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.fixture
def read(tmp_path):
    """Save a file and give each document's id, text and metadata. `read.skipped` has what was left out."""

    def read(name, content, text_column=None):
        path = tmp_path / name
        if hasattr(content, "save"):
            content.save(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        read.skipped = []
        documents = read_documents(path, skipped=read.skipped, text_column=text_column)
        return [(d.source.partition("#")[2], d.text, d.metadata) for d in documents]

    return read


TABLE = [HEADER, *ROWS]
TITLED = [["Search results, March", "", "", ""], ["Field", "any"], [], *TABLE]
SAVED = {
    "plain.csv": separated(TABLE),
    "excel.csv": separated(TABLE, ";").encode("cp1252"),
    "marked.csv": separated(TABLE, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "stated.csv": "sep=|\r\n" + separated(TABLE, "|"),
    "mac.csv": separated(TABLE, lineterminator="\r"),
    "titled.csv": separated(TITLED, ";"),
    "gaps.csv": separated([HEADER, ["", "", "", ""], ROWS[0], [], ROWS[1], [" "]]),
    "joined.csv": separated([HEADER, ROWS[0]]) + "\ufeff" + separated([HEADER, ROWS[1]]),
    "pandas.csv": separated([HEADER, [*ROWS[0][:3], "2004.0"], ROWS[1]]),
    "tabs.tsv": separated(TABLE, "\t"),
    "unicode text.txt": separated(TITLED, "\t").encode("utf-16"),
    "commas.txt": separated(TABLE),
    "book.xlsx": workbook(one=TABLE, empty=[]),
    "titled.xlsx": workbook(one=[[None, *row] for row in TITLED]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, name):
    assert read(name, SAVED[name]) == READ and not read.skipped


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_web_of_science_has_bare_quotation_marks_and_keywords_called_id(read, encoding):
    lines = [
        "PT\tAU\tTI\tID\tAB\tUT",
        f'J\tHolt, A\t"Nets\tNETS\t{FIRST}\tWOS:01\t',
        'J\t\tOn 5"\tNETS\t"No," he said.\tWOS:02\t',
    ]
    first, second = read("savedrecs.txt", "\r\n".join(lines).encode(encoding))
    assert first == (
        "WOS:01",
        FIRST,
        {"PT": "J", "AU": "Holt, A", "TI": '"Nets', "ID": "NETS", "UT": "WOS:01"},
    )
    assert second[:2] == ("WOS:02", '"No," he said.')


@pytest.mark.parametrize(
    ("name", "record", "id"),
    [
        ("pubmed.txt", "PMID- {0}\nAB  - Nets are\n      cheap {0}.\nAU  - Holt A\nAU  - Berg P\n\n", "1"),
        (
            "refs.ris",
            "TY  - JOUR\nAU  - Holt A\nAU  - Berg P\nAB  - Nets are cheap {0}.\nDO  - 10.1000/N{0}\n",
            "10.1000/n1",
        ),
        (
            "wos.txt",
            "FN Web of Science\nVR 1.0\nPT J\nAU Holt A\n   Berg P\n"
            "AB Nets are\n   cheap {0}.\nUT WOS:{0}\nER\n\nEF\n",
            "WOS:1",
        ),
    ],
)
def test_tagged_references_are_records(read, name, record, id):
    first, second = read(name, record.format(1) + record.format(2))
    assert first[:2] == (id, "Nets are cheap 1.") and second[1] == "Nets are cheap 2."
    assert first[2]["AU"] == "Holt A; Berg P"


def test_a_wrapped_line_that_opens_with_capitals_is_no_tag(read):
    assert read("a.ris", "TY  - JOUR\nAB  - Nets for the\nUS Navy.\nER  -\n")[0][1] == "Nets for the US Navy."


@pytest.mark.parametrize(
    "text",
    [
        "Contents\nAbstract\t1\nMethods\t2\n\n" + f"{FIRST}\n\n" * 5,
        f"{FIRST}\n" * 5 + "Group\tAB\n" + "1\t2\n" * 30,
        f"Nets, text, and more\n\n{FIRST}\n\n{SECOND}",
        f"On nets\n\nAbstract\n\n{FIRST}\n\n{FIRST} Again.",
        f"\t{FIRST}\n\t{FIRST} Again.\n",
    ],
)
def test_a_paper_that_looks_a_little_like_a_table_is_one_text(read, text):
    [(id, whole, _)] = read("paper.txt", text)
    assert not id and FIRST in whole


def test_a_lone_column_is_not_split_at_its_commas(read):
    assert [text for _, text, _ in read("a.csv", "text\nOne, two.\nThree, four.\n")] == [
        "One, two.",
        "Three, four.",
    ]


def test_the_one_column_of_prose_is_taken_and_that_is_said(read, caplog):
    rows = [["", "Title", "Finding"], [0, FIRST, FIRST], [1, FIRST, SECOND]]
    assert [text for _, text, _ in read("a.csv", separated(rows))] == [FIRST, SECOND]
    assert "taken from 'finding'" in caplog.text


AUTHORS = "Holt A, Berg P, Carvalho I, Müller Z, Orr A, Pym B, Quy C, Roe D."


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["Aims", "Results"], [FIRST, SECOND]], "--text-column. Its columns are 'Aims', 'Results'"),
        ([["PMID", "Title", "Authors"], [1, FIRST, AUTHORS]], "no one column that is plainly the text"),
        ([["Abstract", "Abstract"], [FIRST, SECOND]], r"'Abstract', 'Abstract \(2\)'"),
        (ROWS, "needs a first row that names its columns"),
        ([HEADER], "has no records"),
        ([], "is empty"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(read, rows, cause):
    with pytest.raises(rs.InputError, match=f"a.csv .*{cause}"):
        read("a.csv", separated(rows))


async def test_a_named_column_holds_for_every_kind_of_table(read, tmp_path):
    record = {"text": "Other.", "Results": FIRST}
    frame = pd.DataFrame([record])
    for name, content in {"a.jsonl": json.dumps(record), "a.csv": frame.to_csv(index=False)}.items():
        assert read(name, content, "results")[0][1:] == (FIRST, {"text": "Other."})
        with pytest.raises(rs.InputError, match=r"no column 'Aims'. Its columns are 'text', 'Results'"):
            read(name, content, "Aims")
    assert rs.read_documents(frame, text_column="Results")[0].text == FIRST
    graph = await rs.build_graph(frame, text_column="Results", **RULES)
    study = await rs.sweep(frame, text_column="Results", **RULES)
    report = await rs.build_corpus(frame, text_column="Results", store=tmp_path / "g.db", **RULES)
    assert len(graph.entities) == len(study.graphs[0].entities) == report.counts["entities"] > 0


def test_a_table_of_too_many_cells_is_refused(read):
    with pytest.raises(rs.InputError, match="more than 20 million cells"):
        read("a.csv", "text" + ",x" * 5000 + "\nOne.,1" * 5000)


def test_a_broken_row_is_listed_and_shifts_nothing(read):
    text = 'id,text,year\n1,One, two,2004\n2,"A "b" c",2005\n3,Three.,2006\n4,"Cut off'
    assert read("a.csv", text) == [("3", "Three.", {"year": 2006})]
    assert [why.split(", ")[1][:6] for why in read.skipped] == ["line 2", "line 3", "line 5"]


def test_records_without_abstracts_are_listed_in_a_few_warnings(read, caplog):
    empty = ["", " ", "[No abstract available]", "N/A", "Abstract not available.", "-"] * 3
    rows = [["Abstract", "Year"], *([text, 2004] for text in empty), ["No abstract idea is named.", 2004]]
    assert [text for _, text, _ in read("a.csv", separated(rows))] == ["No abstract idea is named."]
    assert len(read.skipped) == len(empty) and len(caplog.records) == 6 and "13 more" in caplog.text


def test_a_doi_identifies_a_record_and_loses_no_passage(read):
    dois = ["https://doi.org/10.1000/A#1", "10.1000/a#1", "10.1000/a#1", "N/A", "N/A"]
    rows = zip(["DOI", *dois], ["Abstract Note", "One.", "One.", "Two.", "Three.", "Four."], strict=True)
    found = [(id.split()[0], text) for id, text, _ in read("zotero.csv", separated(rows))]
    assert found == [("10.1000/a#1", "One."), ("text", "Two."), ("text", "Three."), ("text", "Four.")]


async def test_a_copyright_notice_is_kept_and_not_read():
    text = "Anna Holt founded Kestrel Labs. © 2005 Heron Press Inc. All rights reserved."
    graph = await rs.build_graph(pd.DataFrame({"Abstract": [text]}), **RULES)
    assert graph.parts[0].document.text == text and set(graph.entities["name"]) == {
        "Anna Holt",
        "Kestrel Labs",
    }


def test_every_sheet_is_read_or_listed(read):
    book = workbook(
        notes=[["Read me"], [FIRST]], one=TABLE, two=[HEADER, ["12", "", "Other.", 1], ROWS[0]], old=TABLE
    )
    book["old"].sheet_state = "hidden"
    assert [id for id, *_ in read("a.xlsx", book)] == ["007", "12", "12 in two"]
    assert (
        "'notes' has no text or abstract column" in read.skipped[0] and "'old' is hidden" in read.skipped[1]
    )


def test_a_workbooks_dates_and_merged_cells_are_plain_values(read):
    book = workbook(one=[["id", "text", "seen"], [1, "One.", datetime(2004, 5, 6)], [2.0, "Two."]])
    book["one"].merge_cells("C2:C3")
    assert read("a.xlsx", book) == [
        ("1", "One.", {"seen": "2004-05-06"}),
        ("2", "Two.", {"seen": "2004-05-06"}),
    ]
    with pytest.raises(rs.InputError, match="is damaged, has a password, or is no spreadsheet"):
        read("b.xlsx", separated(TABLE))


def test_a_frames_other_columns_become_json_values():
    frame = pd.DataFrame(
        {
            "text": ["One.", "Two."],
            "year": [2004, None],
            "seen": pd.to_datetime(["2004-05-06", None]),
            "count": pd.array([3, None], dtype="Int64"),
            "vector": [np.array([0.5, np.nan]), None],
            "other": [pd.Period("2004-05"), None],
        }
    )
    first, second = rs.read_documents(frame)
    expected = {"year": 2004, "seen": "2004-05-06", "count": 3, "vector": [0.5, None], "other": "2004-05"}
    assert json.dumps(first.metadata) == json.dumps(expected) and second.metadata == {}


def test_your_own_metadata_is_checked_and_copied_at_once():
    given = {
        "year": np.int64(2004),
        "seen": date(2004, 5, 6),
        "open": np.False_,
        "tags": ("a",),
        "gap": np.nan,
    }
    document = rs.Document("One.", metadata=given)
    given["year"] = 1
    assert (
        json.dumps(document.metadata) == '{"year": 2004, "seen": "2004-05-06", "open": false, "tags": ["a"]}'
    )
    for metadata in ("2004", {"reader": print}):
        with pytest.raises(rs.InputError, match="metadata"):
            rs.Document("One.", metadata=metadata)


async def test_a_change_of_metadata_is_stored_without_a_call(server, tmp_path):
    path = tmp_path / "a.csv"
    async with rs.open_store(tmp_path / "g.db") as store:
        settings = {"model": rs.Endpoint(server.url), "store": store, "progress": False}
        path.write_text(separated(TABLE), "utf-8", newline="")
        await rs.build_graph(path, **settings)
        path.write_text(separated(TABLE).replace("2004", "2005"), "utf-8", newline="")
        report = await rs.build_corpus(path, **settings)
        assert not report.counts["calls"] and report.counts["unchanged"] == 1
        assert [str(change) for change in report.changes] == [f"updated {path}#007: its metadata changed"]
        documents = (await store.read_graph()).documents
        assert (
            list(documents) == ["source", "Author", "Year"]
            and to_csv(documents[["Year"]]) == 'Year\n2005\n""\n'
        )
        await store.remove_document(path)
        assert not (await store.read_graph()).parts


async def test_a_store_without_metadata_gains_it_without_a_call(server, tmp_path):
    frame = pd.DataFrame({"id": [1], "text": [FIRST], "year": [2004]})
    async with rs.open_store(tmp_path / "g.db") as store:
        settings = {"model": rs.Endpoint(server.url), "store": store, "progress": False}
        await rs.build_graph(frame, **settings)
        await store.query("MATCH (d:Document) SET d.metadata = NULL, d.sections = NULL, d.provenance = NULL")
        assert (await rs.build_graph(frame, **settings)).calls.empty
        graph = await store.read_graph()
    assert graph.documents.to_dict("records") == [{"source": "1", "year": 2004}]
    assert graph.provenance["model"][0] == graph.read_by and graph.provenance["version"].isna()[0]


async def test_an_edited_row_leaves_the_store_though_another_has_no_abstract(tmp_path):
    path = tmp_path / "a.csv"
    async with rs.open_store(tmp_path / "g.db") as store:
        for text in ("Anna Holt left Porto.", "Anna Holt left Oslo."):
            path.write_text(f"year,abstract\n2004,{text}\n2005,[No abstract available]\n")
            await rs.build_graph(path, store=store, **RULES)
        assert [part.document.text for part in (await store.read_graph()).parts] == [text]
