"""What consolidation knows of English naming, beyond the lists that it shares with the spotter."""

from ..records import UNTYPED
from ..rules.words import TYPE_HEADS, TYPE_NOUNS, words

PERSON, PLACE, ORGANIZATION = "person", "place", "organization"
# The kind behind each type, in the usual vocabularies. Any other type is a kind of its own.
KINDS = {
    type: kind
    for kind, types in {
        PERSON: TYPE_NOUNS[PERSON] | words("person per pers people persons human character individual"),
        PLACE: TYPE_NOUNS[PLACE] | words("place loc location gpe geo geopolitical fac facility building"),
        ORGANIZATION: TYPE_NOUNS[ORGANIZATION] | words("org institution corporation"),
        "work": TYPE_NOUNS["work"] | words("work work_of_art"),
        "event": words("event"),
        "concept": words("concept abstract"),
        "thing": words("thing misc miscellaneous object product vehicle veh substance"),
        UNTYPED: {UNTYPED, "", "unknown", "none", "entity"},
    }.items()
    for type in types
}

SAME_TITLE = {
    title: titles.split()[0]
    for titles in (
        "mr mister monsieur herr squire", "mrs madam madame mme frau", "miss mlle mademoiselle", "saint st",
        "dr doctor prof professor", "rev reverend", "capt captain", "col colonel", "gen general",
        "lt lieutenant", "sgt sergeant", "gov governor", "sen senator", "rep representative",
    )
    for title in titles.split()
}  # fmt: skip
# "Queen Elizabeth" is a whole name, and is not short for "Elizabeth Taylor".
REGNAL_TITLES = words("king queen emperor empress pope saint")
NUMBERS = {
    "first": "i", "second": "ii", "third": "iii", "fourth": "iv", "fifth": "v", "sixth": "vi",
    "seventh": "vii", "eighth": "viii", "jr": "jr", "junior": "jr", "sr": "sr", "senior": "sr",
}  # fmt: skip
ENDEARMENTS = words("the poor dear dearest old young little good late")

SPELLED_OUT = {
    "co": "company", "corp": "corporation", "ltd": "limited", "inc": "incorporated", "bros": "brothers",
    "mt": "mount", "ft": "fort", "ave": "avenue", "dept": "department", "univ": "university",
    "centre": "center", "theatre": "theater", "saint": "st",
}  # fmt: skip
LEGAL_FORMS = words("incorporated limited llc plc gmbh ag corporation company")
SHIP_PREFIXES = words("hmas hmcs hms mv rms sms ss uss")
# Words that say what a thing is, and that its short form leaves out: "the Thames", "Epic".
DESIGNATORS = LEGAL_FORMS | words("""avenue band castle city club college desert entertainment fc games group
    hall hotel house island islands isles lake language magazine manor mount mountains music newspaper ocean
    park party pictures records river sea series street studios university""")
FEATURES = words("archipelago desert hotel islands isles mountains ocean river sea")
BUILDINGS = words("building fac facility")
# Words that make another name of a name: "New York" is not "York".
QUALIFIERS = words("""new old north south east west northern southern eastern western central upper lower
    great greater little san santa los las fort port united national international royal""")
COMMON_NOUNS = frozenset().union(
    *TYPE_HEADS.values(), *TYPE_NOUNS.values(), DESIGNATORS, SPELLED_OUT.values()
) - {"st"}
SYNONYMS = {
    name: names[0]
    for names in (
        ("united states", "united states of america", "usa", "america"),
        ("united kingdom", "great britain", "britain"),
        ("soviet union", "ussr"),
        ("netherlands", "holland"),
    )
    for name in names
}
