import pytest
from hypothesis import given, settings, strategies as st

from redstring.consolidation import group_names
from redstring.errors import InputError
from redstring.rules.words import words


def grouped(names, type="person", text=""):
    """The groups of the names in "A | B", in the same notation."""
    groups = group_names([(name, type) for name in names.split(" | ")], text)
    return {" | ".join(name for name, _ in group) for group in groups}


@pytest.mark.parametrize(
    ("names", "type"),
    [
        ("Ines Carvalho | Dr. Carvalho | Carvalho | Ines", "person"),
        ("Ines Carvalho | Dr. Carvalho | Carvalho", "PER"),
        ("Ines Carvalho | Dr. Carvalho | Carvalho", "other"),
        ("Ines Carvalho | Dr. Carvalho | Carvalho", "glaciologist"),
        ("Inês Carvalho | INES CARVALHO | Carvalho, Ines | I. Carvalho | poor Ines", "person"),
        ("Robert Holt | Bob Holt | Robert J. Holt | Senator Robert Holt", "person"),
        ("Ines M. Carvalho | Carvalho IM | Carvalho", "person"),
        ("Ludwig van Beethoven | van Beethoven | Beethoven", "person"),
        ("Henry VIII | Henry the Eighth | King Henry VIII", "person"),
        ("Martin Luther King Jr. | Martin Luther King, Jr. | Dr. King", "person"),
        ("Neutrinos | neutrinos | neutrino", "concept"),
        ("World Health Organization (WHO) | WHO | the World Health Organisation", "organization"),
        ("World Health Organization (WHO) | WHO", "other"),
        ("Norvik Ltd. | Norvik Limited | Norvik", "ORG"),
        ("U.S. Navy | United States Navy", "organization"),
        ("the U.S. | USA | United States", "GPE"),
        ("New York City | New York | NYC", "place"),
        ("Battle of Halden | Halden Battle", "event"),
    ],
)
def test_forms_of_one_name_are_one_entity(names, type):
    assert len(grouped(names, type)) == 1


@pytest.mark.parametrize(
    ("names", "type"),
    [
        ("Mr. Holt | Mrs. Holt", "person"),
        ("Mrs. Holt | Miss Holt | Dr. Holt", "person"),
        ("Mr. Holt | Mrs. Holt | Holt", "person"),
        ("Mr. Holt | Mrs. Holt | Kim Holt", "person"),
        ("John Holt | Mrs. John Holt", "person"),
        ("John Holt | Mrs. Holt", "person"),
        ("Rudyard Holt | Mrs. Holt", "person"),
        ("Anna Holt | Peter Holt | Holt", "person"),
        ("John A. Holt | John B. Holt | John Holt", "person"),
        ("John Holt Jr. | John Holt Sr.", "person"),
        ("George W. Bush | George H. W. Bush", "person"),
        ("Ellery | Ellery and Stanek", "person"),
        ("Henry James | James Henry", "person"),
        ("Henry VII | Henry VIII | Henry", "person"),
        ("Henry VII | Henry VIII", "other"),
        ("Queen Elizabeth | Elizabeth Taylor", "person"),
        ("York | New York", "place"),
        ("York | New York", "other"),
        ("York | New York | Duke of York", "person"),
        ("Mexico | Mexico City | New Mexico", "place"),
        ("Michigan | Lake Michigan", "place"),
        ("America | South America | United States", "place"),
        ("Austria | Australia", "place"),
        ("Miami University | University of Miami", "organization"),
        ("Apollo | Apollo 11 | Apollo 1.1 | Apollo 13", "event"),
        ("C | C++ | C#", "concept"),
        ("selection | natural selection | sexual selection", "concept"),
        ("ACC | Arden Chess Club | Atlantic Canoe Council", "organization"),
        ("कमल | कमला | 上海 | 上海大学", "place"),
    ],
)
def test_names_of_different_things_stay_apart(names, type):
    assert grouped(names, type) == set(names.split(" | "))


def test_one_name_for_a_person_and_a_country_is_two_entities():
    names = [("Georgia", "person"), ("Georgia", "place")]
    assert group_names(names, "Georgia flew to Georgia.") == [[names[0]], [names[1]]]


def test_types_from_two_vocabularies_agree():
    assert len(group_names([("Porto", "GPE"), ("Porto", "location"), ("Porto", "other")], "")) == 1


def test_each_of_a_couple_finds_their_own_full_name():
    assert grouped("Anna Holt | Peter Holt | Mr. Holt | Mrs. Holt") == {
        "Anna Holt | Mrs. Holt",
        "Mr. Holt | Peter Holt",
    }


@pytest.mark.parametrize(
    ("text", "chosen"),
    [
        ("Anna Holt came in. Peter Holt followed. Holt sat down. Holt ate.", None),
        ("Anna Holt and Peter Holt came in. Holt thanked her for it.", None),
        ("Anna Holt and Peter Holt came in. Mr. Holt sat down.", "Holt | Peter Holt"),
        ("Anna Holt (1901-1980) painted. The son was Peter Holt. Holt won a prize.", "Anna Holt | Holt"),
        ("Then Anna Holt spoke. Holt paused. Holt left. Peter Holt was born later.", "Anna Holt | Holt"),
    ],
)
def test_a_shared_surname_needs_evidence_other_than_recency(text, chosen):
    joined = {group for group in grouped("Anna Holt | Peter Holt | Holt", text=text) if "|" in group}
    assert joined == ({chosen} if chosen else set())


def test_a_rival_that_only_the_text_has_counts():
    assert len(grouped("Anna Holt | Holt", text="Anna Holt sang. Later Peter Holt left.")) == 2


def test_a_guard_holds_for_the_whole_group():
    assert len(grouped("Mary Ann Holt | Mary Holt | Ann Holt")) == 2


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Kestrel, also known as Blue Harbour, closed.", 1),
        ('Kestrel (founded 1901; formerly "Blue Harbour") closed.', 1),
        ("Kestrel (Danish: Blue Harbour) closed.", 1),
        ("Kestrel is a firm. It was later renamed Blue Harbour.", 1),
        ("Kestrel (Blue Harbour) closed.", 2),
        ("Kestrel bought a firm known as Blue Harbour.", 2),
        ("Kestrel is not known as Blue Harbour.", 2),
        ("Ask Kestrel or Blue Harbour.", 2),
    ],
)
def test_an_alias_is_taken_only_where_the_text_states_it(text, count):
    assert len(grouped("Kestrel | Blue Harbour", "organization", text)) == count


def test_brackets_choose_between_expansions():
    names, text = "ACC | Arden Chess Club | Atlantic Canoe Council", "The Arden Chess Club (ACC) met."
    assert grouped(names, "organization", text) == {"ACC | Arden Chess Club", "Atlantic Canoe Council"}


@pytest.mark.parametrize(("text", "count"), [("Meg laughed.", 1), ("Meg and Margaret laughed.", 2)])
def test_names_set_side_by_side_are_two(text, count):
    assert len(grouped("Meg | Margaret", text=text)) == count


def test_a_surname_that_opens_a_new_clause_is_no_second_person():
    assert len(grouped("Anna Holt | Holt", text="We rang Anna Holt, and Holt agreed.")) == 1


@pytest.mark.parametrize(("text", "count"), [("We swam the Ohio.", 1), ("We live in Ohio.", 2)])
def test_the_article_tells_a_river_from_a_state(text, count):
    assert len(grouped("Ohio | Ohio River", "place", text)) == count


WORDS = sorted(
    words("Anna Peter Holt Mr. Mrs. Dr. J. VII Jr. the of New York River WHO ( ) , - & 上海 and aka")
)
NAMES = st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join) | st.text(max_size=5)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(NAMES, st.sampled_from(["person", "place", "ORG", "other", "x"]))), st.randoms())
def test_every_pair_comes_back_once_whatever_the_order(names, random):
    text = " ".join(name for name, _ in names)
    groups = group_names(names, text)
    assert sorted(pair for group in groups for pair in group) == sorted(set(names))
    assert group_names(random.sample(names, len(names)), text) == groups


@pytest.mark.parametrize(("names", "text"), [(["Ed"], ""), ([("Ed", None)], ""), (None, ""), ([], None)])
def test_malformed_input_is_refused(names, text):
    with pytest.raises(InputError, match="must be"):
        group_names(names, text)
