"""The word lists that only the joining of names needs."""

from ...records import UNTYPED
from .. import words as w
from ..words import TYPE_NOUNS, words

PERSON = "person"
PLACE = "place"
ORGANIZATION = "organization"
# The types behind each kind, in the usual vocabularies. Any other type is a kind of its own.
TYPES = {
    PERSON: TYPE_NOUNS[PERSON] | words("person per pers people persons human character individual"),
    PLACE: TYPE_NOUNS[PLACE] | words("place loc location gpe geo geopolitical fac facility building"),
    ORGANIZATION: TYPE_NOUNS[ORGANIZATION] | words("org institution corporation"),
    "work": TYPE_NOUNS["work"] | words("work work_of_art"),
    "event": words("event"),
    "concept": words("concept abstract"),
    "thing": words("thing misc miscellaneous object product vehicle veh substance"),
    UNTYPED: {UNTYPED, "", "unknown", "none", "entity"},
}
KINDS = {type: kind for kind, types in TYPES.items() for type in types}
NOT_PEOPLE = TYPES.keys() - {PERSON, UNTYPED}
TITLED = words("work concept thing")  # the kinds whose names are translated

# In each row, the first word is the usual spelling of the others.
_SPELLINGS = """mr mister monsieur herr squire, mrs madam madame mme frau, miss mlle mademoiselle, st saint,
    dr doctor prof professor, rev reverend, capt captain, col colonel, gen general, lt lieutenant,
    sgt sergeant, gov governor, sen senator, rep representative, jr junior, sr senior, and &,
    company co, corporation corp, limited ltd, incorporated inc, brothers bros, mount mt, fort ft,
    avenue ave, department dept, university univ, center centre, theater theatre, tumor tumour,
    1 i, 2 ii, 3 iii, 4 iv, 5 v, 6 vi, 7 vii, 8 viii, 9 ix"""
USUAL = {word: row.split()[0] for row in _SPELLINGS.split(",") for word in row.split()}
_SIGNS = """α:alpha β:beta γ:gamma δ:delta ε:epsilon ζ:zeta θ:theta κ:kappa λ:lambda μ:mu
    σ:sigma ω:omega −:- –:-"""
SPELLED_OUT = {ord(sign[0]): sign[2:] for sign in _SIGNS.split()}
# Abbreviations that no text troubles to define.
WELL_KNOWN = {
    r"\bU\.? ?S\b\.?(?: ?A\b)?|\bUSA\b|United States of America": "United States",
    r"\bU\.? ?K\b": "United Kingdom",
    r"\bU\.? ?N\b": "United Nations",
    r"\bEU\b": "European Union",
    r"\bUSSR\b": "Soviet Union",
}

NUMBERS = {"first": "i", "second": "ii", "third": "iii", "fourth": "iv", "fifth": "v", "eighth": "viii"}
NUMBERS |= {"junior": "jr", "jr": "jr", "senior": "sr", "sr": "sr"}
GENDERS = dict.fromkeys(w.MALE_TITLES | w.MALE_NAMES, "m")
GENDERS |= dict.fromkeys(w.FEMALE_TITLES | w.FEMALE_NAMES, "f")
ENDEARMENTS = words("the poor dear dearest")
PARTICLES = words("da de del della den der di du la le van von")
STANDINGS = words("mr master sir mrs miss lady")  # nobody has two of these
GIVEN_NAME_TITLES = words("sir dame king queen pope st")  # "Queen Anne" is not short for "Mary Anne"
FORMAL_TITLES = words("king queen emperor empress pope st mr mrs")  # nor for "Anne Taylor"

LINKS = words("of the and for in on at de")  # the words that an acronym leaves out
# Words that only say what sort of thing a name is of, so that its short form can do without them.
LEGAL_FORMS = words("and incorporated limited llc plc gmbh ag corporation company hmas hms rms uss")
DESIGNATORS = words("""band club entertainment fc games group language magazine newspaper party pictures
    records series studios""")
FEATURES = words("archipelago desert hotel islands isles mountains ocean river sea")
# Words that make another name of a name: "New York" is not "York".
QUALIFIERS = words("""new old north south east west northern southern eastern western central upper lower
    great greater little san santa los las fort port united national international royal""")
COMMON = w.FUNCTION_WORDS.union(*w.TYPE_HEADS.values(), *TYPE_NOUNS.values(), LEGAL_FORMS, DESIGNATORS)
IMPERSONAL = (COMMON | QUALIFIERS) - {"a", "i"}  # those are initials too
SCHOOLS = words("university college")
# With a number or a letter, these name a part of one document: "Table 2", "group A".
LABELS = words("appendix arm chapter cohort day experiment fig figure group patient section study table week")
