"""The small words that show whether a sentence goes on after a line's end. The rules build on them.

A stored document is known by the digest of its tidied text, which rests on these lists. So they are part of
the stored format: a rule that needs another word adds it in `rules/words.py`, and not here.
"""


def words(text: str) -> frozenset[str]:
    """The words of `text`. An underscore stands for a space."""
    return frozenset(word.replace("_", " ") for word in text.split())


ARTICLES = words("a an the")
PREPOSITIONS = words("""aboard about above across after against along alongside amid among amongst around as
    at before behind below beneath beside between beyond by despite during for from in inside into like near
    of off on onto outside over per since through throughout to toward towards under unlike until upon via
    with within without""")
AUXILIARIES = words("""am is are was were be been being has have had having do does did will would shall
    should can cannot could may might must""")
DETERMINERS = ARTICLES | words("""this that these those my your his her its our their thy all another any
    both each either every few many more most much neither no other others several some such one two three
    four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand million
    billion""")
PRONOUNS = words("""i you he she it we they me him us them thou thee ye who whom whose which what himself
    herself itself themselves anyone anything everybody everyone everything nobody none nothing somebody
    someone something whatever whoever""")
CONJUNCTIONS = words("""and or but nor so yet although because if lest once than though till unless when
    whenever where whereas wherever whether while whilst how why""")
ADVERBS = words("""again ago almost already also altogether always anyway away back besides best better down
    earlier else elsewhere even ever far first further furthermore hence here however indeed instead just
    last later least less likewise long maybe meanwhile moreover never nevertheless next nonetheless not now
    often only otherwise out overall perhaps quite rather second somehow sometimes somewhat soon still then
    there thereafter therefore third thus today together tomorrow tonight too twice up very well worse
    yesterday""")
FUNCTION_WORDS = PREPOSITIONS | AUXILIARIES | DETERMINERS | PRONOUNS | CONJUNCTIONS | ADVERBS
# A full stop after one of these does not end a sentence.
ABBREVIATIONS = words("""mr mrs ms messrs mme mlle dr prof rev hon capt col gen gov lt sen rep sgt st mt ft
    vs cf viz e.g i.e approx ca""")
# The small words inside names: "Ludwig van Beethoven".
PARTICLES = words("""& af al am au auf aux av ben bin bint da dal dalla das de degli dei del della delle dem
    den der des di do dos du ein eine einen el en et für ibn im la las le los na nach nad op sobre sur ter
    und van vom von y zu zum zur""")
