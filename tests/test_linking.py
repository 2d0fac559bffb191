import pytest
from hypothesis import given, settings, strategies as st

import redstring as rs
from redstring.rules import TextIndex, link, plain_predicate


def links(text, terms=()):
    index = TextIndex(text, dict.fromkeys(terms, "other"))
    return list(link(text, index.sentences, index.spots))


def facts(text, terms=()):
    return {f"{s} | {plain_predicate(predicate)} | {o}" for s, predicate, o, _ in links(text, terms)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada Holt founded Acme in 1990.", ["Ada Holt | founded | Acme"]),
        ("Acme was later bought by Zenith.", ["Acme | bought by | Zenith"]),
        ("Paris is the capital of France.", ["Paris | capital of | France"]),
        ("Holt rented a room from Marsh.", ["Holt | rented room from | Marsh"]),
        ("Holt lives in the city of Leeds.", ["Holt | lives in | Leeds"]),
        ("Holt and Marsh own Acme.", ["Holt | own | Acme", "Marsh | own | Acme"]),
        (
            "Ada Holt, the head of Acme, sued Marsh.",
            ["Ada Holt | head of | Acme", "Ada Holt | sued | Marsh"],
        ),
        ("Holt was born in Paris, the daughter of Marsh.", ["Holt | born in | Paris"]),
        ("AT&T, based in Oslo, employs Holt.", ["AT&T | based in | Oslo", "AT&T | employs | Holt"]),
        ("Holt spent her childhood in Leeds.", ["Holt | spent her childhood in | Leeds"]),
        ("Holt joined Acme and married Marsh.", ["Holt | joined | Acme", "Holt | married | Marsh"]),
        (
            "Holt visited Spain, Peru and Chile.",
            [f"Holt | visited | {x}" for x in ("Spain", "Peru", "Chile")],
        ),
        (
            "Holt was a Polish chemist from Poland.",
            ["Holt | is | Polish", "Holt | chemist from | Poland"],
        ),
        ("Holt joined Acme, and Marsh left Zenith.", ["Holt | joined | Acme", "Marsh | left | Zenith"]),
        ("Dusk is a 1990 film directed by Ada Holt.", ["Dusk | directed by | Ada Holt"]),
        (
            "Holt was born on 3 May 1901 in Lyon, France.",
            ["Holt | born in | Lyon", "Holt | born in | France", "Lyon | located in | France"],
        ),
    ],
)
def test_facts_read_as_the_text_states_them(text, expected):
    assert facts(text) == set(expected)


def test_terms_are_linked_like_names():
    found = facts("Slowly, soil erosion reduces crop yield.", ["soil erosion", "crop yield"])
    assert found == {"soil erosion | reduces | crop yield"}


@pytest.mark.parametrize(
    "text",
    [
        "There is no evidence that Mira Tolland founded Kestrel Labs.",
        "It is false that Mira Tolland, a chemist, founded Kestrel Labs.",
        "That Mira Tolland founded Kestrel Labs is a myth.",
        "Myth: Mira Tolland founded Kestrel Labs.",
        "Neither Mira Tolland nor Peter Berg founded Kestrel Labs.",
        "Mira Tolland founded neither Kestrel Labs nor Heron Systems.",
        "Mira Tolland or Peter Berg founded Kestrel Labs.",
        "Mira Tolland founded Kestrel Labs or Heron Systems.",
        "Either Mira Tolland founded Kestrel Labs, or Peter Berg did.",
        "Mira Tolland denied founding Kestrel Labs.",
        "Mira Tolland denied any role in Kestrel Labs.",
        "Peter Berg denied Mira Tolland founded Kestrel Labs.",
        "Peter Berg thinks Mira Tolland founded Kestrel Labs and Anna Holt joined Heron Systems.",
        "Peter Berg wrote that Mira Tolland founded Kestrel Labs, and Anna Holt joined Heron Systems.",
        "Mira Tolland allegedly founded Kestrel Labs and joined Heron Systems.",
        "Mira Tolland (allegedly) founded Kestrel Labs.",
        "Mira Tolland, allegedly, founded Kestrel Labs.",
        "Mira Tolland nominally owns Kestrel Labs.",
        "Mira Tolland founded Kestrel Labs, supposedly.",
        "Mira Tolland founded Kestrel Labs, according to Peter Berg.",
        "Mira Tolland founded Kestrel Labs, the tabloids wrote.",
        '"Mira Tolland founded Kestrel Labs," joked Peter Berg.',
        "Mira Tolland founded Kestrel Labs — or so they say.",
        "Mira Tolland founded Kestrel Labs, a claim that she rejects.",
        "Mira Tolland founded Kestrel Labs, which is untrue.",
        "Mira Tolland founded Kestrel Labs, didn't she?",
        "Mira Tolland founded Kestrel Labs?",
        "Did Mira Tolland found Kestrel Labs?",
        "Perhaps Mira Tolland founded Kestrel Labs.",
        "Per Peter Berg, Mira Tolland founded Kestrel Labs.",
        "Mira Tolland founded Kestrel Labs; or so the story goes.",
        "Mira Tolland founded Kestrel Labs, but this was never proven.",
        "In theory, Mira Tolland owns Kestrel Labs.",
        "In Peter Berg's telling, Mira Tolland founded Kestrel Labs.",
        "Mira Tolland may have founded Kestrel Labs and joined Heron Systems.",
        "Mira Tolland will join Kestrel Labs.",
        "Mira Tolland would have joined Kestrel Labs.",
        "Mira Tolland almost married Peter Berg.",
        "Mira Tolland very nearly married Peter Berg.",
        "Mira Tolland never met Peter Berg.",
        "Mira Tolland didn't meet Peter Berg.",
        "Mira Tolland no longer leads Kestrel Labs.",
        "Mira Tolland failed to buy Kestrel Labs.",
        "Mira Tolland tried to stop Peter Berg.",
        "Mira Tolland left to meet Peter Berg.",
        "Mira Tolland was about to join Kestrel Labs.",
        "Mira Tolland is rumoured to have founded Kestrel Labs.",
        "Mira Tolland is the alleged founder of Kestrel Labs.",
        "Mira Tolland, the supposed founder of Kestrel Labs, left.",
        "Mira Tolland is not a Polish chemist.",
        "Mira Tolland was accused of robbing Kestrel Labs.",
        "Mira Tolland caused Kestrel Labs to fail.",
        "Mira Tolland wanted Peter Berg to join Kestrel Labs.",
        "Nobody knows whether Mira Tolland founded Kestrel Labs.",
        "If Mira Tolland founded Kestrel Labs, Peter Berg owns Heron Systems.",
        "Mira Tolland joins Kestrel Labs unless Peter Berg objects.",
        "Mira Tolland joins Kestrel Labs provided that it rains.",
        "Had Mira Tolland founded Kestrel Labs, it would be rich.",
        "Suppose Mira Tolland left and Peter Berg joined Kestrel Labs.",
        "It is unclear who hired Mira Tolland, Peter Berg's daughter.",
        "PTEN activates AKT only when cells starve.",
        "In the absence of TP53, PTEN activates AKT.",
        "Despite claims that Anna Holt, Peter Berg and Mira Tolland founded Kestrel Labs, it grew.",
        "He told two tales: Mira Tolland founded Kestrel Labs; Peter Berg joined Heron Systems.",
        "Mira Tolland joins Kestrel Labs and Peter Berg leaves if it rains.",
        "Mira Tolland founded Kestrel Labs in theory.",
        "Mira Tolland founded Kestrel Labs (or so they say).",
        "Mira Tolland founded Kestrel Labs (this is disputed).",
        "Mira Tolland (it is alleged) founded Kestrel Labs.",
        "Mira Tolland is said to have founded Kestrel Labs.",
        "Mira Tolland founded Kestrel Labs, wrote Peter Berg.",
        "Mira Tolland founded Kestrel Labs, Peter Berg writes.",
        "Mira Tolland founded Kestrel Labs, but nobody believes it.",
        "Mira Tolland founded Kestrel Labs, but she denies it.",
        "MIRA TOLLAND NEVER FOUNDED KESTREL LABS.",
        "Mira Tolland NEVER founded Kestrel Labs.",
        "Never did Mira Tolland found Kestrel Labs.",
        "Reportedly, Mira Tolland founded Kestrel Labs.",
        "If it rains, Mira Tolland joins Kestrel Labs; Peter Berg may.",
        "Mira Tolland considered Kestrel Labs a fraud.",
    ],
)
def test_what_is_not_asserted_gives_no_fact(text):
    assert facts(text) == set()


@pytest.mark.parametrize(
    "text",
    [
        "Loss of PTEN activates AKT.",
        "The loss of TP53 and PTEN activates AKT.",
        "Inhibitors of PTEN activate AKT.",
        "Antibodies against PTEN reduced AKT.",
        "PTEN deficiency causes AKT.",
        "PTEN mutations activate AKT.",
        "PTEN and TP53 loss activates AKT.",
        "PTEN levels in Europe and Asia rose.",
        "PTEN-deficient cells produce AKT.",
        "PTEN-induced TP53 activates AKT.",
        "Blocking PTEN activates AKT.",
        "Reduced PTEN activates AKT.",
        "In mice, mutant PTEN activates AKT.",
        "Cells lacking PTEN activate AKT.",
        "Cells without PTEN activate AKT.",
        "Mice that lost PTEN produced AKT.",
        "PTEN activates inhibitors of AKT.",
        "PTEN activates AKT inhibitors.",
        "PTEN activates AKT and TP53 inhibitors.",
        "PTEN activates AKT-binding proteins.",
        "PTEN reduces resistance to AKT.",
        "The brother of Mira Tolland founded Kestrel Labs.",
        "The brother of Mira Tolland, a chemist at Heron Systems, founded Kestrel Labs.",
        "Mira Tolland's brother founded Kestrel Labs.",
        "Peter Jones' brother founded Kestrel Labs.",
        "A firm owned by Mira Tolland bought Kestrel Labs.",
        "The man who hired Mira Tolland founded Kestrel Labs.",
        "Mira Tolland married Peter Berg's brother.",
        "Mira Tolland married the brother of Peter Berg.",
        "Mira Tolland met a man who lived in Oslo and founded Kestrel Labs.",
        "Mira Tolland had a brother. He founded Kestrel Labs.",
        "The brother of Mira Tolland left. He founded Kestrel Labs.",
        "Mira Tolland's brother left and founded Kestrel Labs.",
        "Kestrel Labs built a ship. It sank near Oslo.",
        "Mira Tolland married the Kestrel Labs director.",
        "Friends of Mira Tolland founded Kestrel Labs.",
        "Inhibition of PTEN activates AKT.",
        "Knockdown of PTEN activates AKT.",
        "Silencing PTEN activates AKT.",
        "Depleting PTEN activates AKT.",
        "PTEN activates AKT-1 inhibitors.",
        "Pride and Prejudice was published in London.",
    ],
)
def test_a_name_inside_a_subject_or_an_object_gives_no_fact(text):
    assert facts(text, ["PTEN", "AKT", "TP53"]) == set()


@pytest.mark.parametrize(
    "text",
    [
        "Mira Tolland founded Kestrel Labs but never joined Heron Systems.",
        "Mira Tolland founded Kestrel Labs and may join Heron Systems.",
        "Mira Tolland founded Kestrel Labs, not Heron Systems.",
        "There is no evidence that Peter Berg owns Heron Systems, but Mira Tolland founded Kestrel Labs.",
        "Mira Tolland founded Kestrel Labs, which may buy Heron Systems.",
        "Mira Tolland founded Kestrel Labs and said that Peter Berg owns Heron Systems.",
        "Mira Tolland founded Kestrel Labs, and Peter Berg allegedly joined Heron Systems.",
        "Mira Tolland founded Kestrel Labs without Peter Berg.",
        "In May 1990, Mira Tolland quietly founded Kestrel Labs.",
        "After the war, Mira Tolland (born 1950) founded Kestrel Labs.[3]",
        "- Mira Tolland founded Kestrel Labs",
        "Mira Tolland: I founded Kestrel Labs.",
    ],
)
def test_what_is_plainly_asserted_survives_what_is_around_it(text):
    assert facts(text) == {"Mira Tolland | founded | Kestrel Labs"}


def test_a_pronoun_gives_no_fact():
    assert facts("Anna Holt met Peter Berg. He joined Acme.") == {"Anna Holt | met | Peter Berg"}
    assert facts("Anna Holt met Jane Berg. She joined Acme.") == {"Anna Holt | met | Jane Berg"}


def test_an_opposite_is_not_stated():
    assert facts("Anna Holt was a Soviet writer.") == {"Anna Holt | is | Soviet"}
    assert facts("Anna Holt was an anti-Soviet writer.") == set()


def test_each_statement_is_a_link_that_cites_its_sentence():
    sentences = ["Holt led Acme in 2004.", "It rained.", "Holt led Acme in 2015.", "Holt sued Acme."]
    text = " ".join(sentences)
    assert links(text) == [
        ("Holt", "led", "Acme", 0),
        ("Holt", "led", "Acme", 34),
        ("Holt", "sued", "Acme", 57),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Arvo is a town in Finland. Anglers like Lake Kemi.",
        "Anna Holt is a painter. She read Tarn Society leaflets.",
        "Dusk is a film. Critics liked Anna Holt.",
        "It rained. They saw Holt beside Marsh.",
    ],
)
def test_nothing_is_guessed_from_the_topic_or_from_nearness(text):
    assert [found for found in links(text) if found.at > 0] == []


WORDS = "Holt Acme France Polish is was a the of in by to and who she his not met place city 's , . ( ) 1990"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=5).map(" ".join))
def test_links_are_ordered_and_between_spotted_names(text):
    names = {found.name for found in TextIndex(text, {"in . the": "other"}).spots}
    found = links(text, ["in . the"])
    assert [fact.at for fact in found] == sorted(fact.at for fact in found)
    for source, predicate, target, _ in found:
        assert source != target and {source, target} <= names
        assert predicate.islower() and predicate != "place"


async def test_a_chunk_that_begins_after_a_denial_does_not_state_what_was_denied():
    text = "There is still not a shred of evidence that Mira Tolland founded Kestrel Labs."
    graph = await rs.build_graph(rs.Document(text), model=rs.RuleModel(), chunk_size=46, overlap=0)
    assert graph.chunks["text"].iloc[-1].strip() == "Mira Tolland founded Kestrel Labs."
    assert graph.triples.empty and len(graph.entities) == 2
