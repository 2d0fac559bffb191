import re
from itertools import pairwise

import pytest

from redstring import sample
from redstring.errors import InputError

KEY = sample.key()
TEXT = KEY["text"]
MENTIONS = sorted(span for entity in KEY["entities"] for span in entity["mentions"])


def test_the_sample_and_its_key_say_what_they_are():
    assert sample.document().source == "sample (model-written fiction)"
    assert sample.document().text == TEXT
    assert "fiction, written by a language model" in TEXT[:200]
    assert KEY["labels"] == "model-labelled"


@pytest.mark.parametrize("characters", [500, 2000, 6000, len(TEXT) - 1])
def test_the_opening_ends_at_the_last_paragraph_that_fits(characters):
    opening = sample.document(characters)
    assert len(opening.text) <= characters
    assert TEXT.startswith(opening.text + "\n\n")
    next_paragraph = TEXT[len(opening.text) + 2 :].split("\n\n")[0]
    assert len(opening.text) + 2 + len(next_paragraph) > characters
    assert "opening" in opening.source
    assert opening.id != sample.document().id


def test_a_limit_that_fits_exactly_cuts_nothing():
    opening = sample.document(6000)
    assert sample.document(len(opening.text)) == opening
    assert sample.document(len(TEXT)) == sample.document(10**6) == sample.document()


@pytest.mark.parametrize("characters", [0, -1, 5, 2000.5, "6000", True])
def test_an_unusable_limit_is_refused(characters):
    with pytest.raises(InputError, match="characters must be a whole number"):
        sample.document(characters)


def test_changing_a_key_leaves_the_next_one_whole():
    sample.key()["entities"].clear()
    assert sample.key()["entities"]


def test_every_mention_is_a_name_and_every_name_is_mentioned():
    for entity in KEY["entities"]:
        assert {TEXT[start:end] for start, end in entity["mentions"]} == set(entity["names"])


def test_every_type_is_known_and_used():
    types = {entity["type"] for entity in KEY["entities"]}
    assert types == {"person", "organization", "place", "work", "event", "concept", "other"}


def test_every_occurrence_of_a_name_is_marked_once():
    names = sorted({name for entity in KEY["entities"] for name in entity["names"]}, key=len, reverse=True)
    found = re.finditer(rf"\b(?:{'|'.join(map(re.escape, names))})\b", TEXT)
    assert [list(match.span()) for match in found] == MENTIONS


def test_no_capitalised_word_inside_a_sentence_is_left_out():
    marked = {offset for start, end in MENTIONS for offset in range(start, end)}
    left = {word[0] for word in re.finditer(r"(?<=[a-z,;:] )[A-Z]\w+", TEXT) if word.start() not in marked}
    dates = "February March April May September November Saturdays Sundays Christmas Christmases"
    assert left == set(dates.split())


def test_a_shared_surname_goes_to_both_of_its_bearers():
    bearers = {entity["names"][0] for entity in KEY["entities"] if "Okoro" in entity["names"]}
    assert bearers == {"Daniel Okoro", "Lucia Okoro"}


@pytest.mark.parametrize(("nodes", "edges"), [("entities", "relations"), ("arguments", "argument_links")])
def test_links_resolve_and_reach_every_record(nodes, edges):
    ids = [node["id"] for node in KEY[nodes]]
    links = [(edge["source"], edge["type"], edge["target"]) for edge in KEY[edges]]
    assert len(set(ids)) == len(ids)
    assert len(set(links)) == len(links)
    assert all(source != target for source, _, target in links)
    assert {end for source, _, target in links for end in (source, target)} == set(ids)


def test_arguments_are_separate_runs_of_whole_words():
    spans = [argument["span"] for argument in KEY["arguments"]]
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    for start, end in spans:
        assert re.fullmatch(r"\s\w[^\n]+\S\W", TEXT[start - 1 : end + 1])
    assert {argument["role"] for argument in KEY["arguments"]} == {"claim", "premise"}


def test_every_claim_is_supported_and_contested():
    sources = {kind: {} for kind in ("support", "attack")}
    for link in KEY["argument_links"]:
        sources[link["type"]].setdefault(link["target"], []).append(link["source"])
    for claim in (argument["id"] for argument in KEY["arguments"] if argument["role"] == "claim"):
        grounds = sources["support"][claim]
        assert any(target in sources["attack"] for target in [claim, *grounds])
