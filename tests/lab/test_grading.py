import json
import math
from dataclasses import replace

import pytest

from redstring.errors import InputError
from redstring.graph import DocumentGraph, Graph
from redstring.lab.grading import Gold, grade, grade_grouping, read_gold
from redstring.records import Merge, Triple

LABELS = {
    "id": "a",
    "text": "Anna Holt left the Guild for Porto.\u2028Holt met Peter.",
    "entities": [
        {"id": 1, "type": "person", "names": ["Anna Holt", "Holt", "HOLT"]},
        {"id": 2, "type": "organization", "names": ["the Guild"]},
        {"id": 3, "type": "place", "names": ["Porto"]},
        {"id": 4, "type": "person", "names": ["Peter"]},
    ],
    "relations": [{"source": 1, "type": "left", "target": 2}, {"source": 4, "type": "met", "target": 1}],
}
GOLD = Gold.from_dict(LABELS)


def graph(names, facts=(), merges=(), gold=GOLD):
    found = {name: gold.document.entity(name, "other") for name in names}
    part = DocumentGraph(
        gold.document,
        entities=list(found.values()),
        triples=[Triple(found[a].id, "to", found[b].id) for a, b in facts],
        merges=[Merge(found[a].id, found[b].id, "") for a, b in merges],
    )
    return Graph([part])


def test_a_duplicate_is_a_false_positive_until_it_is_joined():
    built = graph(["Anna Holt", "Holt", "guild", "Lyon"], merges=[("Holt", "Anna Holt")])
    before, after = grade(built.extracted, [GOLD]), grade(built, [GOLD])
    assert (before["entity_precision"], before["entity_recall"], before["entity_f1"]) == (0.5, 0.5, 0.5)
    assert (before["extra_nodes"], before["duplicates_removed"]) == (0.5, 0)
    assert (after["entity_precision"], after["extra_nodes"], after["duplicates_removed"]) == (2 / 3, 0, 1)


def test_a_wrong_merge_is_counted():
    scores = grade(graph(["Holt", "Peter"], merges=[("Peter", "Holt")]), [GOLD])
    assert (scores["wrong_merges"], scores["wrong_joins"]) == (0.5, 1)


def test_pairs_are_unordered_and_an_unmatched_end_is_wrong():
    facts = [("Guild", "Holt"), ("Holt", "Guild"), ("Holt", "Lyon"), ("Holt", "Porto")]
    scores = grade(graph(["Holt", "Guild", "Lyon", "Porto"], facts), [GOLD])
    assert (scores["pair_precision"], scores["pair_recall"], scores["pair_f1"]) == (1 / 3, 0.5, 0.4)


def test_a_shared_name_goes_to_the_entity_that_has_no_other_match():
    entities = [{"id": 1, "names": ["Holt", "Zoe"]}, {"id": 2, "names": ["Holt"]}]
    gold = Gold.from_dict({"id": "b", "text": "", "entities": entities})
    scores = grade(graph(["Holt", "Zoe"], gold=gold), [gold])
    assert scores["entity_f1"] == 1
    assert math.isnan(scores["pair_f1"])


def test_counts_are_summed_over_documents_found_by_their_text():
    other = Gold.from_dict({"id": "b", "text": "Zoe.", "entities": [{"id": 1, "names": ["Zoe"]}]})
    renamed = replace(other, document=replace(other.document, source="elsewhere"))
    both = Graph([*graph(["Zoe"], gold=renamed).parts, *graph(["Porto"]).parts])
    assert grade(both, [GOLD, other])["entity_recall"] == 2 / 5
    with pytest.raises(InputError, match="text of 'b'"):
        grade(graph([]), [other])


def test_a_grouping_is_graded_on_both_kinds_of_error():
    apart = grade_grouping(lambda names, text: [[name] for name in names], [GOLD])
    together = grade_grouping(lambda names, text: [names], [GOLD])
    assert math.isnan(apart.pop("wrong_joins")) and together.pop("wrong_joins") == 3 / 4
    assert apart == {"duplicates_removed": 0, "wrong_merges": 0}
    assert together == {"duplicates_removed": 1, "wrong_merges": 3 / 4}
    with pytest.raises(InputError, match="exactly once"):
        grade_grouping(lambda names, text: [names[1:]], [GOLD])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_are_read_as_editors_save_them(tmp_path, encoding):
    path = tmp_path / "labels.jsonl"
    path.write_bytes(f"\r\n{json.dumps(LABELS, ensure_ascii=False)}\r\n \r\n".encode(encoding))
    assert read_gold(path) == [GOLD]
    assert GOLD.document.source == "a"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "one whole JSON object"),
        ("[]", "must be a JSON object"),
        ({}, "an earlier document has the id 'a'"),
        ({"text": None}, 'has no "text"'),
        ({"entities": [{"id": 1, "names": "Anna"}]}, "must be a list"),
        ({"entities": [{"id": 1, "names": []}]}, "one or more names"),
        ({"entities": [{"id": 1, "names": ["A"]}] * 2}, "two entities have the id '1'"),
        ({"relations": [{"source": 1, "target": 9}]}, "points to '9'"),
    ],
)
def test_an_error_names_file_line_and_cause(tmp_path, line, cause):
    path = tmp_path / "labels.jsonl"
    path.write_text(f"{json.dumps(LABELS)}\n\n{line if isinstance(line, str) else json.dumps(LABELS | line)}")
    with pytest.raises(InputError, match=f"labels.jsonl, line 3: .*{cause}"):
        read_gold(path)


@pytest.mark.parametrize(
    ("data", "cause"), [(None, "cannot read"), (b"", "no labelled"), (b"caf\xe9s", "UTF-8")]
)
def test_an_unusable_file_is_named(tmp_path, data, cause):
    path = tmp_path / "labels.jsonl"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_gold(path)
