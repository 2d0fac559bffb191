"""What a folder gives: nothing is left out in silence, and our own results are never read as papers."""

import pytest

import redstring as rs
from redstring.export import to_csv
from redstring.text.folders import files_in
from redstring.text.reading import read_documents


@pytest.fixture
def papers(tmp_path):
    folder = tmp_path / "papers"
    folder.mkdir()
    (folder / "a.txt").write_text(
        "Anna Holt met Peter Holt in Porto, where the two of them made nets. Later Holt left."
    )
    return folder


def read(source):
    skipped = []
    return [document.path.rpartition("/")[2] for document in read_documents(source, None, skipped)], skipped


@pytest.mark.parametrize("pattern", ["", "**/*.txt", "**"])
def test_a_linked_folder_is_read_once(papers, tmp_path, pattern):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared" / "b.txt").write_text("Peter Berg visited Oslo.")
    (tmp_path / "private.txt").write_text("Not a paper.")
    for link, target in {
        "more": "../shared",
        "again": "../shared",
        "loop": ".",
        "loop2": ".",
        "up": "..",
    }.items():
        (papers / link).symlink_to(target)
    names, [skipped] = read(papers / pattern)
    assert names == ["a.txt", "b.txt"] and "up is a link" in skipped


def test_each_unread_kind_of_file_is_listed_once_and_pictures_are_not(papers):
    for name in ("a.texi", "b.texi", "NOTES", "figure.PNG", "talk.mp3", "graph.db", "~$a.xlsx"):
        (papers / name).write_text("Peter Berg visited Oslo.")
    names, skipped = read(papers)
    assert names == ["a.txt"] and len(skipped) == 2
    assert "NOTES: files without a suffix" in skipped[0] and "a.texi and 1 more: .texi files" in skipped[1]
    assert read(papers / "*.texi") == (["a.texi", "b.texi"], [])


def test_a_log_with_colour_codes_is_read(tmp_path):
    (tmp_path / "run.log").write_text("\x1b[1;31mERROR\x1b[0m Porto\x1b[K\n" * 50)
    assert read_documents(tmp_path / "run.log")[0].text == "ERROR Porto\n" * 50


async def test_our_own_results_among_the_papers_are_not_read(papers):
    graph = await rs.build_graph(papers, model=rs.RuleModel(), phases=6, progress=False)
    for suffix in ("json", "csv", "graphml", "gexf", "ttl"):
        graph.export(papers / f"graph.{suffix}")
    (papers / "doubts.csv").write_text(to_csv(rs.doubtful_pairs(graph)))
    (papers / "conflicts.csv").write_text(to_csv(rs.theory.disagreements(graph)) + "Nets are cheap.\n")
    rs.write_review(graph, papers / "review.csv")
    for name in ("entities", "evidence", "mentions", "chunks"):
        getattr(graph, name).to_csv(papers / f"{name}.csv", sep=";")
    names, skipped = read(papers)
    assert names == ["a.txt"] and len(skipped) == 12
    assert sum("holds results of redstring" in why for why in skipped) == 8


def test_a_latex_paper_is_one_document_whatever_else_its_folder_holds(tmp_path):
    paper = tmp_path / "paper"
    (paper / "figures").mkdir(parents=True)
    figures = r"\includegraphics[width=2cm]{figures/map.pdf} \includegraphics{plot} \includepdf{other}"
    (paper / "main.tex").write_text(
        rf"\begin{{document}}Holt left. {figures}\end{{document}} % \input{{old}}"
    )
    for name in ("figures/map.pdf", "figures/plot.pdf", "main.pdf", "other.pdf", "old.tex", "../alone.tex"):
        (paper / name).write_text("Berg stayed.")
    skipped = []
    assert [file.name for file in files_in(str(tmp_path), skipped.append)] == [
        "alone.tex",
        "main.tex",
        "other.pdf",
    ]
    assert len(skipped) == 2 and "main.pdf is taken" in skipped[0] and "does not include" in skipped[1]
    assert rs.read_documents(paper / "old.tex")[0].text == "Berg stayed."


def test_a_file_that_a_latex_document_includes_is_read_once(tmp_path):
    (tmp_path / "main.tex").write_text(r"\documentclass{article}\begin{document}\input{part}\end{document}")
    (tmp_path / "part.tex").write_text("Anna Holt left Porto.")
    assert [document.text for document in rs.read_documents(tmp_path)] == ["Anna Holt left Porto."]
