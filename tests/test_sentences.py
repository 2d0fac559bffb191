import pytest
from hypothesis import given, settings, strategies as st

from redstring.text.sentences import sentence_spans


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Holt met J. K. Rowling.| They talked.",
        "They need somebody.| Ms. Amadi of Ft. Worth took 5 ms.| Cllr. Holt agreed.",
        "She joined the U.S. Army in the U.S.| He did not.",
        "It costs 3.50 dollars, e.g. in St. Louis (see Fig. 2).| Really?| Yes!",
        '"Who is it?" she asked.| "Nobody."| He left.',
        "He waited... and waited.[12]| Nothing came.",
        "They sued Acme Inc. in May.| It was signed on Jan. 5 by Smith et al. in Leeds.",
        "Smith et al. (2004) found it. [3]| See Figs. 4 and 5, Eq. 2 and vol. 7.| Mr. H. C. Watson agreed.",
        'He said, "Go now.| The boat is leaving."| She went (alone).| It had multiple myeloma (MM).| Yes.',
        "他来了。|「你好！」|她走了",
        "Он пришёл.| Она ушла.",
        "# Early life of the author and her many friends|\nShe was born.",
        "Early life|\nShe was born in a village that no map of the time had troubled to show.",
        "Maria del Carmen Rodriguez Ortega|\nPeter Berg",
        "Mira Tolland: I founded the firm that year|\nPeter Berg: And I joined it",
        "Bring these:|\n- Rope|\n- Salt|\n\n1. Pack them.",
        "The letter was sent on the next morning to her old friend Charles\nBabbage, who never answered it.",
        "The letter was sent on the next morning to her old friend Charles\r\nBabbage.|\r\n\r\nHe wrote",
        "a very long paragraph " * 8 + "with no stop|\nThe next one.",
    ],
)
def test_sentences_end_at_the_bars(marked):
    text = marked.replace("|", "")
    assert [text[a:b] for a, b in sentence_spans(text)] == [part.strip() for part in marked.split("|")]


@settings(derandomize=True, deadline=None)
@given(st.text("Aab1 .!?\"'\n\r\t#-。)\u2028", max_size=60))
def test_sentences_are_trimmed_and_lose_nothing(text):
    sentences = [text[a:b] for a, b in sentence_spans(text)]
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


def test_a_long_paragraph_is_cut_as_a_short_one_is():
    sentences = [f"Dr. Holt met J. K. Rowling on day {n}." for n in range(2000)]
    text = " ".join(sentences)
    assert [text[a:b] for a, b in sentence_spans(text)] == sentences
