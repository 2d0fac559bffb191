import re

import pytest
from hypothesis import given, settings, strategies as st

from redstring.rules import is_doubted
from redstring.rules.assertion import doubts


@pytest.mark.parametrize(
    "marked",
    [
        "There is <no evidence that Holt, a chemist, founded Acme.>",
        "Berg <denied that Holt founded Acme and joined Zenith>, but he hired her.",
        "It is <false that Holt founded Acme>; she joined Zenith.",
        "Berg asked <whether Holt founded Acme.>",
        "Berg <asked if Holt founded Acme.>",
        "<If Holt founded Acme, Berg owns Zenith.>",
        "<Berg joins Zenith unless Holt objects.>",
        "<Had Holt stayed, she would have led Acme.>",
        "<Holt allegedly founded Acme.>",
        "<Holt founded Acme, allegedly.>",
        "<Holt founded Acme, but that is a myth.>",
        "<Holt almost married Berg.>",
        "<Neither Holt nor Berg founded Acme.>",
        "<Did Holt found Acme?>",
        '"<Did Holt found Acme?>" asked Berg.',
        "<Holt did not visit Spain, Peru or Chile.>",
        "<Holt did not found Acme> and joined Zenith.",
        "Holt joined Zenith and <failed to buy Acme.>",
        "Holt, who <never married>, founded Acme.",
        "<Holt>, who lives in Oslo, <may own Acme.>",
        "Although <Holt never met Berg>, she founded Acme.",
        "Patients who did <not respond> received cisplatin.",
        "<Berg did not know> that Holt founded Acme.",
        "Holt founded Acme (<not Zenith>) in Oslo.",
        "The trial suggests that <cisplatin may reduce pain.>",
        "Holt founded Acme in May 1990 with no help.",
        "There is no doubt that Holt founded Acme.",
        "I cannot doubt that pigeons descend from doves.",
        "Holt not only founded Acme but also led it.",
        "Holt sold almost all of No. 5 Mill Lane.",
        "The trial showed that cisplatin reduces pain.",
        "",
    ],
)
def test_the_marked_spans_are_doubted(marked):
    sentence = re.sub("[<>]", "", marked)
    doubted = {word for doubt, _ in doubts(sentence) for word in re.findall(r"\w+", doubt)}
    assert doubted == set(re.findall(r"\w+", " ".join(re.findall("<(.*?)>", marked))))


@pytest.mark.parametrize(
    "predicate",
    [
        "did not found",
        "didn't join",
        "may cause",
        "allegedly founded",
        "denied founding",
        "failed to buy",
        "would have led",
        "is said to own",
        "never met",
        "almost married",
        "DOES_NOT_CAUSE",
        "mayCause",
        "no effect on",
        "is rumoured to own",
    ],
)
def test_a_predicate_with_its_own_denial_or_hedge_is_not_doubted(predicate):
    assert not is_doubted("Holt", predicate, "Acme", f"It is false that Holt {predicate} Acme.")


@pytest.mark.parametrize(
    "predicate", ["founded", "mayor of", "notified", "married in May to", "said to", "not only led"]
)
def test_a_plain_predicate_is_doubted_with_its_sentence(predicate):
    assert is_doubted("Holt", predicate, "Acme", f"It is false that Holt {predicate} Acme.")


PIECES = re.findall(r"\S+|\n", "Holt not no if that who may and but denied evidence allegedly , ; ( ) ? . \n")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map(" ".join) | st.text())
def test_a_doubt_has_only_the_sentences_own_words(sentence):
    for doubt, _ in doubts(sentence):
        assert all(word in sentence for word in re.findall("[A-Za-z]+", doubt))
