"""The prompt's worked example. It has a pronoun, a hedge, a denial, and sentences with nothing to give."""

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
# In the open form. The compact one is written from it.
REPLY = """\
[1] names: Ada Lovelace (person); English (other); Piccadilly (place); London (place); Lord Byron (person)
Ada Lovelace | was | English
Ada Lovelace | was born in | Piccadilly
Piccadilly | is in | London
Ada Lovelace | was born to | Lord Byron
[2] names:
[3] names: Augustus De Morgan (person); University College (organization)
Ada Lovelace | studied under | Augustus De Morgan
Augustus De Morgan | was professor at | University College
[4] names:
[5] names: laudanum (concept); delirium (concept); uterine cancer (concept)
Ada Lovelace | was given | laudanum
laudanum | may cause | delirium
laudanum | does not cure | uterine cancer
[6] names: Flyology (work); Notes (work); Analytical Engine (work); Charles Babbage (person); \
Joseph Clement (person)
Ada Lovelace | wrote | Flyology
Ada Lovelace | wrote | Notes
Notes | describes | Analytical Engine
Analytical Engine | was designed by | Charles Babbage
Analytical Engine | was designed by | Joseph Clement
[7] names: Charles Babbage (person); The Athenaeum (work)
Charles Babbage | praised | Notes
Charles Babbage | wrote in | The Athenaeum"""
