"""The prompt's worked example. It has a pronoun, a hedge, a denial, and sentences with nothing to give."""

from .findings import Listed, Stated

SENTENCES = {
    1: "Ada Lovelace (December 10, 1815 – 1852) was an English mathematician and writer, "
    "born in the district of Piccadilly in central London to the poet Lord Byron.",
    2: "She was known for her quick mind and her love of horses.",
    3: "From 1840 she studied under Professor Augustus De Morgan of University College.",
    4: "In the winter of 1841 she bought a house with 12 rooms near the river.",
    5: "Her doctors gave her laudanum, which may cause delirium but does not cure uterine cancer.",
    6: 'Her writings include "Flyology" and the 1843 essay "Notes", which describes the Analytical Engine, '
    "a machine designed by Charles Babbage and Joseph Clement.",
    7: "Babbage praised it in The Athenaeum.",
}
NAMES = [
    Listed("Ada Lovelace", "person", 1),
    Listed("English", "other", 1),
    Listed("Piccadilly", "place", 1),
    Listed("London", "place", 1),
    Listed("Lord Byron", "person", 1),
    Listed("Augustus De Morgan", "person", 3),
    Listed("University College", "organization", 3),
    Listed("laudanum", "concept", 5),
    Listed("delirium", "concept", 5),
    Listed("uterine cancer", "concept", 5),
    Listed("Flyology", "work", 6),
    Listed("Notes", "work", 6),
    Listed("Analytical Engine", "work", 6),
    Listed("Charles Babbage", "person", 6),
    Listed("Joseph Clement", "person", 6),
    Listed("Charles Babbage", "person", 7),
    Listed("The Athenaeum", "work", 7),
]
FACTS = [
    Stated("Ada Lovelace", "was", "English", 1),
    Stated("Ada Lovelace", "was born in", "Piccadilly", 1),
    Stated("Piccadilly", "is in", "London", 1),
    Stated("Ada Lovelace", "was born to", "Lord Byron", 1),
    Stated("Ada Lovelace", "studied under", "Augustus De Morgan", 3),
    Stated("Augustus De Morgan", "was professor at", "University College", 3),
    Stated("Ada Lovelace", "was given", "laudanum", 5),
    Stated("laudanum", "may cause", "delirium", 5),
    Stated("laudanum", "does not cure", "uterine cancer", 5),
    Stated("Ada Lovelace", "wrote", "Flyology", 6),
    Stated("Ada Lovelace", "wrote", "Notes", 6),
    Stated("Notes", "describes", "Analytical Engine", 6),
    Stated("Analytical Engine", "was designed by", "Charles Babbage", 6),
    Stated("Analytical Engine", "was designed by", "Joseph Clement", 6),
    Stated("Charles Babbage", "praised", "Notes", 7),
    Stated("Charles Babbage", "wrote in", "The Athenaeum", 7),
]
