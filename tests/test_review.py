"""The review sheet goes out, through a spreadsheet, and comes back as overrides."""

import csv
import shlex

import pytest
from click.testing import CliRunner

import redstring as rs
from redstring.cli import main

NAMES = ["SEPT2", "007", "=cmd", "-ase", "Łódź", "Müller; Söhne", "'t Hooft"]
TEXT = "Anna Holt met Peter Holt. Later Holt left. Ines Carvalho came. Dr. Carvalho sat. " + " ".join(
    f"Anna Holt saw {name} there." for name in NAMES
)
PEOPLE = ["Anna Holt", "Peter Holt", "Holt", "Ines Carvalho", "Dr. Carvalho"]
MANGLED = {"SEPT2": "2-Sep", "007": "7", "'=cmd": "#NAME?", "'-ase": "-ase"}
DECISIONS = {
    ("doubt", "Holt", "Anna Holt"): {"decision": " Same "},
    ("join", "Dr. Carvalho", "Ines Carvalho"): {"decision": "DIFFERENT"},
    ("entity", "SEPT2", ""): {"new_name": "septin 2", "new_type": "gène"},
    ("entity", "'=cmd", ""): {"decision": "drop"},
    ("entity", "Łódź", ""): {"decision": "drop"},
    ("entity", "Müller; Söhne", ""): {"decision": "ok"},
    ("entity", "'t Hooft", ""): {"decision": "rename", "new_name": "'+ve"},
    ("fact", "Anna Holt", "007"): {"decision": "drop"},
    ("your fact", "", ""): {
        "name": "'t Hooft",
        "predicate": "won in",
        "other_name": "1999",
        "decision": "add",
    },
}
EXPECTED = {
    ("same", "Holt", "Anna Holt"),
    ("different", "Dr. Carvalho", "Ines Carvalho"),
    ("rename", "SEPT2", "septin 2"),
    ("retype", "SEPT2", "gène"),
    ("rename", "'t Hooft", "+ve"),
    ("drop", "=cmd"),
    ("drop", "Łódź"),
    ("drop", "Anna Holt", "saw", "007"),
    ("add", "'t Hooft", "won in", "1999"),
}


def extract(text, carryover):
    entities = [(name, "person") for name in PEOPLE] + [(name, "thing") for name in NAMES]
    return {"entities": entities, "facts": [("Anna Holt", "saw", name) for name in NAMES]}


@pytest.fixture
async def graph():
    return await rs.build_graph(rs.Document(TEXT), model=rs.FunctionModel(extract), progress=False)


@pytest.fixture
def rows(graph, tmp_path):
    """The sheet, filled in."""
    with rs.write_review(graph, tmp_path / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row | DECISIONS.get((row["kind"], row["name"], row["other_name"]), {}) for row in rows]


def saved(path, rows, columns=None, above=(), encoding="utf-8", **dialect):
    columns = columns or list(rows[0])
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, **dialect).writerows([*above, columns, *([row[c] for c in columns] for row in rows)])
    return path


def test_a_new_sheet_decides_nothing_runs_nothing_and_replaces_nothing(graph, rows, tmp_path):
    assert rs.read_review(tmp_path / "review.csv") == rs.Overrides()
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    assert all(row["passage"] for row in rows[1:])
    with pytest.raises(rs.InputError, match="there already"):
        rs.write_review(graph, saved(tmp_path / "review.csv", rows))


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"delimiter": ";", "encoding": "cp1252"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"encoding": "utf-8-sig", "above": [["My review, of names"], []]},
        {"columns": ["key", "new_type", "other_name", "decision", "predicate", "new_name", "name"]},
    ],
)
def test_decisions_come_back_as_a_spreadsheet_saves_them(rows, tmp_path, how):
    mangled = [{column: MANGLED.get(cell, cell) for column, cell in row.items()} for row in reversed(rows)]
    assert set(rs.read_review(saved(tmp_path / "saved.csv", mangled, **how)).listed) == EXPECTED


async def test_the_decisions_make_the_graph_that_was_asked_for(rows, tmp_path, caplog):
    overrides = rs.read_review(saved(tmp_path / "saved.csv", rows))
    graph = await rs.build_graph(rs.Document(TEXT), model=rs.FunctionModel(extract), overrides=overrides)
    assert set(graph.triples["target_name"]) == {"septin 2", "-ase", "Müller; Söhne", "+ve", "1999"}
    assert "Dr. Carvalho" in set(graph.entities["name"]) and "override" not in caplog.text
    assert "septin 2" in rs.write_review(graph, tmp_path / "again.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"decision": "dorp"}, "'dorp' is no decision on an entity"),
        ({"decision": "same"}, "'same' is no decision on an entity"),
        ({"decision": "rename"}, "rename needs a new_name"),
        ({"new_name": "1-Mar"}, "'1-Mar' may be what a spreadsheet made"),
        ({"name": "Pete Holt"}, "its name is 'Pete Holt', but its key has 'Peter Holt'"),
        ({"type": "place"}, "its type is 'place'"),
        ({"key": "", "name": "7", "decision": "drop"}, "'7' may be what a spreadsheet made"),
        ({"key": "", "predicate": "met", "other_name": "Boz"}, "this fact is new, but has no decision"),
    ],
)
def test_a_row_that_cannot_be_trusted_is_named(rows, tmp_path, cells, message):
    index = next(n for n, row in enumerate(rows) if (row["kind"], row["name"]) == ("entity", "Peter Holt"))
    rows[index] |= cells
    with pytest.raises(rs.InputError, match=f"row {index + 2}: {message}"):
        rs.read_review(saved(tmp_path / "saved.csv", rows))


def test_a_fact_is_never_taken_for_its_subject_when_columns_are_gone(rows, tmp_path):
    decided = [row for row in rows if row["kind"] == "fact"]
    with pytest.raises(rs.InputError, match="needs the columns"):
        rs.read_review(saved(tmp_path / "saved.csv", decided, ["name", "decision"]))
    with pytest.raises(rs.InputError, match="no review sheet"):
        rs.read_review(saved(tmp_path / "saved.csv", decided, ["name", "key"]))


def test_the_commands_review_correct_list_and_withdraw(tmp_path, monkeypatch):
    def run(line):
        result = CliRunner().invoke(main, shlex.split(line))
        assert result.exit_code == 0, result.output
        return result.stdout

    def names():
        return run("query 'MATCH (e:Entity) RETURN e.name ORDER BY e.name'").splitlines()[1:]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("Anna Holt left Porto. Anna Holt met Cy Roe.")
    run("build a.txt --model rules --rename Porto Oporto")
    run("review")
    sheet = tmp_path / "review.csv"
    sheet.write_bytes(sheet.read_bytes().replace(b"entity,Cy Roe,,,person,", b"entity,Cy Roe,,,person,drop"))
    run("correct --overrides review.csv --drop-fact 'Anna Holt' left Oporto")
    run("build a.txt --model rules")
    assert names() == ["Anna Holt", "Oporto"]
    listed = run("corrections").splitlines()
    assert listed == ["--rename Porto Oporto", "--drop 'Cy Roe'", "--drop-fact 'Anna Holt' left Oporto"]
    run(f"withdraw {listed[1]}")
    assert names() == ["Anna Holt", "Cy Roe", "Oporto"]
    run("withdraw --all")
    assert names() == ["Anna Holt", "Cy Roe", "Porto"]
