"""English word lists, in lower case and without full stops."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = words("a an the")
PREPOSITIONS = words("""aboard about above across after against along alongside amid among amongst around as at
    before behind below beneath beside between beyond by despite during for from in inside into like near of
    off on onto outside over per since through throughout to toward towards under unlike until upon via with
    within without""")
AUXILIARIES = words("""am is are was were be been being has have had having do does did will would shall
    should can cannot could may might must""")
DETERMINERS = ARTICLES | words("""this that these those my your his her its our their thy all another any both
    each either every few many more most much neither no other others several some such one two three four
    five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand""")
PRONOUNS = words("""i you he she it we they me him us them thou thee ye who whom whose which what himself
    herself itself themselves anyone anything everybody everyone everything nobody none nothing somebody
    someone something whatever whoever""")
CONJUNCTIONS = words("""and or but nor so yet although because if lest once than though till unless when
    whenever where whereas wherever whether while whilst how why""")
ADVERBS = words("""again ago almost already also altogether always anyway away back besides best better down
    earlier else elsewhere even ever far first further furthermore hence here however indeed instead just last
    later least less likewise long maybe meanwhile moreover never nevertheless next nonetheless not now often
    only otherwise out overall perhaps quite rather second somehow sometimes somewhat soon still then there
    thereafter therefore third thus today together tomorrow tonight too twice up very well yesterday""")
FUNCTION_WORDS = PREPOSITIONS | AUXILIARIES | DETERMINERS | PRONOUNS | CONJUNCTIONS | ADVERBS
# Past forms that no ending gives away.
IRREGULAR_VERBS = words("""ate beat became began begun bore born bought broke brought built came caught chose
    chosen drawn drew driven drove fell felt fled flew fought found gave given gone got grew grown heard held
    hid kept knew known laid lay led left lent lost made meant met paid put ran read rode rose said sang sat
    saw seen sent set shot shown sold sought spent spoke spoken stole stood struck sung taken taught thought
    threw told took understood went won wore written wrote""")
# Common verbs that are seldom nouns, so that their present tense is known without an ending.
VERBS = words("""affect appear arise become believe belong bring consist contain continue depend derive describe
    destroy develop differ discover explain follow give imply include involve join kill know learn marry meet
    occur operate own prevent produce provide receive remain represent require resemble send serve take teach
    tell tend write""")
# Other words that owe their capital to opening a sentence.
OPENERS = words("""according ah alas apart ask aye certain come consider dear different due early except
    former get give go good hello imagine keep let listen look make nay note o oh ok okay old please poor
    prior recent see similar suppose sure take tell thank thanks think try use various wait yes young""")
CALENDAR = words("""january february march april may june july august september october november december feb
    apr aug sept oct nov dec monday tuesday wednesday thursday friday saturday sunday mondays tuesdays
    wednesdays thursdays fridays saturdays sundays ad bc bce ce am pm""")
# Parts of a document, which a number follows.
DIVISIONS = words("appendix book chapter eq equation fig figure no page part section table vol volume")

MALE_HONORIFICS = words(
    "mr mister master sir lord king prince duke earl count baron uncle father herr monsieur"
)
FEMALE_HONORIFICS = words("""mrs ms miss madam madame mme mlle mademoiselle lady dame queen princess duchess
    countess baroness aunt mother sister frau""")
HONORIFICS = (
    MALE_HONORIFICS
    | FEMALE_HONORIFICS
    | words("""dr doctor prof professor rev reverend captain capt
    colonel col major sergeant sgt squire inspector emperor empress pope""")
)
JOB_TITLES = words("""admiral ambassador archbishop attorney bishop brigadier ceo chair chairman chairwoman
    chancellor chief coach commander commissioner congressman congresswoman deputy director editor executive
    founder gen general gov governor headmaster judge justice leader lieutenant lt manager marshal mayor
    minister officer premier president prime rep representative secretary sen senator speaker spokesman
    spokeswoman vice""")
TITLES = HONORIFICS | JOB_TITLES
# Words that belong to the title after them: "Foreign Minister".
OFFICES = words("""acting art assistant associate defence defense finance foreign former grand head health
    interior managing press senior state""")
# A full stop after one of these does not end a sentence.
ABBREVIATIONS = words("""mr mrs ms messrs mme mlle dr prof rev hon capt col gen gov lt sen rep sgt st mt ft vs
    cf viz e.g i.e approx ca""")
# These may end a sentence as well.
NAME_SUFFIXES = words("jr sr inc ltd co corp bros")
# The small words inside names: "Ludwig van Beethoven".
PARTICLES = words(
    "& af al bin da das de degli dei del della den der des di do dos du el ibn la las le los ten ter van von y zu"
)

# The last word of a name, or the one before "of", that gives its type away.
TYPE_HEADS = {
    "organization": words("""academy administration agency airlines airways alliance army assembly association
        authority band bank board brigade bureau church club co college commission committee company congress
        corp corporation corps council court department division fc federation force foundation fund gmbh
        government group guard hospital house inc institute institution laboratory laboratories labs league
        library llc ltd ministry museum navy network office orchestra order organisation organization
        parliament party plc police press records regiment school senate service society studios team trust
        union university"""),
    "place": words("""abbey airport archipelago avenue bay beach borough bridge building canal canyon cape
        castle cathedral center centre city coast county creek desert district duchy empire falls forest garden
        gardens gulf hall harbor harbour highway hill hills hotel island islands isle kingdom lake lane mount
        mountain mountains municipality ocean palace parish park peninsula port province region republic river
        road sea square stadium state states station strait street temple territory theatre tower town township
        valley village"""),
    "event": words("""battle championship championships conference crisis cup election exhibition expedition
        festival games massacre olympics rebellion revolution siege summit tour tournament war wars"""),
    "work": words("""act award awards book chronicle code convention declaration dictionary encyclopedia gazette
        history journal magazine medal prize report review saga symphony times treaty"""),
    "concept": words("effect equation hypothesis law principle syndrome theorem theory"),
}  # fmt: skip
# Nouns that give the type of the name beside them: "the novel Emma", "Lyon is a city".
TYPE_NOUNS = {
    "person": words("""actor actress architect artist author brother chemist composer critic daughter designer
        engineer father footballer friend historian husband journalist lawyer mathematician mother musician
        novelist painter philosopher physicist player poet politician producer scientist singer sister son wife
        writer"""),
    "organization": words("agency band club company firm label organisation organization party publisher school team university"),
    "place": words("capital city country county district island municipality province region river state town village"),
    "work": words("album book film game magazine movie newspaper novel opera play poem series single song"),
    "event": words("battle election festival tournament war"),
}  # fmt: skip
