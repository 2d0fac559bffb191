"""English word lists, in lower case and without full stops."""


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
    there thereafter therefore third thus today together tomorrow tonight too twice up very well
    yesterday""")
FUNCTION_WORDS = PREPOSITIONS | AUXILIARIES | DETERMINERS | PRONOUNS | CONJUNCTIONS | ADVERBS
# Past forms that no ending gives away.
IRREGULAR_VERBS = words("""ate beat became began begun bore born bought broke brought built came caught chose
    chosen cut drawn drew driven drove dug fell felt fled flew forgot fought found gave given gone got grew
    grown heard held hid hit hung kept knew known laid lay led left lent lost made meant met paid put ran
    read rode rose said sang sank sat saw seen sent set shook shot shown shut slew sold sought spent spoke
    spoken stole stood struck sung swam taken taught thought threw told took understood went won wore written
    wrote""")
# Common verbs that are seldom nouns, so that their present tense is known without an ending.
VERBS = words("""affect appear arise become believe belong bring consist contain continue depend derive
    describe destroy develop differ discover explain follow give hold imply include involve join kill know
    lead learn lie live make marry meet occur operate own prevent produce provide receive remain represent
    require resemble say see send serve take teach tell tend visit write""")
ATTEMPTS = words("""appeared appears attempted attempts began decided decides failed fails planned plans
    refused refuses seemed seems tried tries trying wanted wants""")
# Other words that owe their capital to opening a sentence.
OPENERS = words("""access according ah alas apart ask average aye certain come consider damage dear design
    despite different due early except food former get give go good growth half hello imagine keep land let
    life listen local look make modern music native nay nearby note o oh ok okay old people please poor power
    prior public recent research rest see service similar small success support suppose sure take tell thank
    thanks think time total traffic try use various wait water work yes young""")
CALENDAR = words("""january february march april may june july august september october november december feb
    apr aug sept oct nov dec monday tuesday wednesday thursday friday saturday sunday mondays tuesdays
    wednesdays thursdays fridays saturdays sundays ad bc bce ce am pm a.m p.m""")
SHORT_MONTHS = words("jan feb mar apr jun jul aug sep sept oct nov dec")
# Parts of a document, which a number follows.
DIVISIONS = words("""appendix book chapter class episode eq equation fig figure grade level no number page
    part phase round season section stage table top type vol volume""")

MALE_HONORIFICS = words("""mr mister master sir lord king prince duke earl count baron uncle father herr
    monsieur""")
FEMALE_HONORIFICS = words("""mrs ms miss madam madame mme mlle mademoiselle lady dame queen princess duchess
    countess baroness aunt mother sister frau""")
HONORIFICS = (
    MALE_HONORIFICS
    | FEMALE_HONORIFICS
    | words("""capt captain col colonel doctor dr emperor empress inspector major pope prof professor rev
        reverend sergeant sgt squire""")
)
JOB_TITLES = words("""administrator admiral ambassador analyst archbishop attorney baronet bishop brigadier
    ceo chair chairman chairwoman chancellor chaplain chief coach commander commissioner congressman
    congresswoman consul councillor counsel curator deputy director editor executive fellow founder gen
    general gov governor headmaster hon honorable honourable judge justice leader lecturer lieutenant lt
    manager marshal mayor member minister officer partner premier president prime principal rector rep
    representative secretary sen senator speaker spokesman spokeswoman superintendent treasurer trustee
    vice""")
TITLES = HONORIFICS | JOB_TITLES
TITLES_AS_SURNAMES = words("bishop judge justice marshal rector")
# Words that belong to the title after them: "Foreign Minister".
OFFICES = words("""acting affairs agriculture art arts assistant associate commerce creative culture defence
    defense economics education emeritus finance financial foreign former grand head health interior justice
    labor labour managing marketing operating press science security senior social state technical technology
    transport""")
# A full stop after one of these does not end a sentence.
ABBREVIATIONS = words("""mr mrs ms messrs mme mlle dr prof rev hon capt col gen gov lt sen rep sgt st mt ft
    vs cf viz e.g i.e approx ca""")
# These may end a sentence as well.
NAME_SUFFIXES = words("jr sr inc ltd co corp bros esq")
# The small words inside names: "Ludwig van Beethoven".
PARTICLES = words("""& af al au aux bin da das de degli dei del della den der des di do dos du el et für ibn
    la las le los sur ter und van vom von y zu zur""")

# Often capitalised, but no name when alone.
GENERIC = words("""a-side autumn b-side ba bachelor cd central ceo dj dvd east eastern ep federal fm gold
    government hd international lp ma mba md mp national north northern ok pc ph.d phd platinum royal south
    southern spring summer tv vhs west western winter""")
LETTERS_AFTER_NAMES = words("cbe dbe dso frs kbe kcb mbe mp obe phd qc")
POLITIES = words("center centre duchy empire hall kingdom republic states")  # that go on with "of" or "for"
EPITHETS = words("baptist bold conqueror elder great terrible younger")
PLACE_PREFIXES = words("""cape east eastern fort lake los mount mt north northern port san south southern
    west western""")
# Countries and continents.
COUNTRIES = words("""afghanistan africa albania algeria america angola antarctica argentina armenia asia
    australia austria azerbaijan bangladesh belarus belgium bolivia bosnia brazil britain bulgaria cambodia
    cameroon canada chile china colombia congo croatia cuba cyprus czech_republic czechoslovakia denmark
    ecuador egypt england estonia ethiopia europe finland france germany ghana greece guatemala haiti hungary
    iceland india indonesia iran iraq ireland israel italy jamaica japan kazakhstan kenya korea latvia
    lebanon libya lithuania luxembourg madagascar malaysia mali malta mexico mongolia morocco mozambique
    myanmar nepal netherlands new_zealand nigeria north_korea norway pakistan panama paraguay peru
    philippines poland portugal romania russia rwanda saudi_arabia scotland senegal serbia singapore slovakia
    slovenia somalia south_africa south_korea soviet_union spain sri_lanka sudan sweden switzerland syria
    taiwan tanzania thailand tunisia turkey u.k u.s uganda uk ukraine united_kingdom united_states uruguay us
    usa ussr uzbekistan venezuela vietnam wales yemen yugoslavia zambia zimbabwe""")
NATIONALITIES = words("""afghan african american arab argentine asian australian austrian belgian brazilian
    british bulgarian canadian chilean chinese colombian croatian cuban czech danish dutch egyptian english
    ethiopian european filipino finnish french georgian german greek hungarian icelandic indian indonesian
    iranian iraqi irish israeli italian japanese kenyan korean malaysian mexican nigerian norwegian pakistani
    persian peruvian polish portuguese roman romanian russian scottish serbian soviet spanish swedish swiss
    taiwanese thai turkish ukrainian vietnamese welsh""")
# The last word of a name, or the one before "of", that gives its type away.
TYPE_HEADS = {
    "organization": words("""academy administration agency airlines airways alliance archdiocese army
        assembly association authority band bank battalion board brigade bureau cabinet chamber church club
        co college command commission committee company congress conservatory cooperative corp corporation
        corps council court department diocese division faculty fc federation films fleet force foundation
        front fund gallery gmbh government group guard home hospital house inc institute institution
        laboratories laboratory labs league legislature library llc ltd ministry movement museum museums navy
        network office orchestra order organisation organization parliament party pictures plc police press
        railroad railway records regiment school seminary senate service society squadron studios survey team
        trust union university"""),
    "place": words("""abbey airport archipelago area avenue bay beach borough bridge building canal canyon
        cape castle cathedral center centre city coast county creek dam desert district duchy empire falls
        forest garden gardens gulf hall harbor harbour highway hill hills hotel island islands isle kingdom
        lake lane mall mount mountain mountains municipality oblast ocean palace parish park peninsula port
        prefecture province region republic river road sea shoal springs square stadium state states station
        strait street temple territory theatre tower town township valley village"""),
    "event": words("""battle championship championships conference contest crisis cup election exhibition
        expedition fair festival flood games inquiry massacre olympics rebellion revolution siege summit
        symposium tour tournament war wars"""),
    "work": words("""act award awards book chronicle code convention courier declaration dictionary
        encyclopedia gazette herald history journal magazine medal prize report review saga series symphony
        times treaty"""),
    "concept": words("effect equation hypothesis law principle syndrome theorem theory"),
}
# Nouns that give the type of the name beside them: "the novel Emma", "Lyon is a city".
TYPE_NOUNS = {
    "person": words("""actor actress architect artist author bassist botanist brother businessman chemist
        composer critic daughter designer drummer engineer father footballer friend geologist guitarist
        historian husband journalist lawyer librarian mathematician mother musician naturalist novelist
        painter philosopher physicist player poet politician producer reporter scientist singer sister son
        statesman vocalist wife writer"""),
    "organization": words("""agency band club company firm label organisation organization party publisher
        school team university"""),
    "place": words("""capital city country county district hamlet island municipality province region river
        state suburb town village"""),
    "work": words("album book film game magazine movie newspaper novel opera play poem series single song"),
    "event": words("battle election festival tournament war"),
}
