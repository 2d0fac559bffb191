"""The prompt's worked example. It has a pronoun, a hedge, a denial, and a sentence with nothing to give."""

from .findings import Listed, Stated

SENTENCES = {
    1: "Ada Lovelace (1815–1852) was an English mathematician, "
    "born in Piccadilly, London, to the poet Lord Byron.",
    2: "From 1840 she studied under Professor Augustus De Morgan of University College.",
    3: "The winter of that year was long, and she bought a house with 12 rooms.",
    4: "Her doctors gave her laudanum, which may cause delirium but does not cure uterine cancer.",
    5: 'Her writings include "Flyology" and the "Notes", which describe the Analytical Engine, '
    "a machine designed by Charles Babbage and Joseph Clement.",
    6: "Babbage praised them in 1843.",
}
NAMES = [
    Listed("Ada Lovelace", "person", 1),
    Listed("English", "other", 1),
    Listed("Piccadilly", "place", 1),
    Listed("London", "place", 1),
    Listed("Lord Byron", "person", 1),
    Listed("Augustus De Morgan", "person", 2),
    Listed("University College", "organization", 2),
    Listed("laudanum", "concept", 4),
    Listed("delirium", "concept", 4),
    Listed("uterine cancer", "concept", 4),
    Listed("Flyology", "work", 5),
    Listed("Notes", "work", 5),
    Listed("Analytical Engine", "work", 5),
    Listed("Charles Babbage", "person", 5),
    Listed("Joseph Clement", "person", 5),
]
FACTS = [
    Stated("Ada Lovelace", "was", "English", 1),
    Stated("Ada Lovelace", "was born in", "Piccadilly", 1),
    Stated("Piccadilly", "is in", "London", 1),
    Stated("Ada Lovelace", "was born to", "Lord Byron", 1),
    Stated("Ada Lovelace", "studied under", "Augustus De Morgan", 2),
    Stated("Augustus De Morgan", "was professor at", "University College", 2),
    Stated("Ada Lovelace", "was given", "laudanum", 4),
    Stated("laudanum", "may cause", "delirium", 4),
    Stated("laudanum", "does not cure", "uterine cancer", 4),
    Stated("Ada Lovelace", "wrote", "Flyology", 5),
    Stated("Ada Lovelace", "wrote", "Notes", 5),
    Stated("Notes", "describes", "Analytical Engine", 5),
    Stated("Analytical Engine", "was designed by", "Charles Babbage", 5),
    Stated("Analytical Engine", "was designed by", "Joseph Clement", 5),
    Stated("Charles Babbage", "praised", "Notes", 6),
]
