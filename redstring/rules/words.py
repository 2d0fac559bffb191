"""English word lists, in lower case and without full stops."""

import re
from collections.abc import Iterable

from ..text.small_words import (  # noqa: F401
    ABBREVIATIONS,
    ADVERBS,
    ARTICLES,
    AUXILIARIES,
    CONJUNCTIONS,
    FUNCTION_WORDS,
    PARTICLES,
    PREPOSITIONS,
    words,
)  # fmt: skip


def any_of(choices: Iterable[str]) -> str:
    """A pattern that matches any of the choices."""
    return f"(?:{'|'.join(map(re.escape, sorted(choices)))})"


UPPER = "[{}]".format("".join(filter(str.isupper, map(chr, range(0x2000)))))  # a pattern for any capital
DENIALS = words("cannot neither never no nor not")
NEGATIONS = DENIALS | words("hardly nobody none nothing scarcely")
# Past forms that no ending gives away.
IRREGULAR_VERBS = words("""ate beat became began begun bore born bought broke brought built came caught chose
    chosen cut drawn drew driven drove dug fell felt fled flew forgot fought found gave given gone got grew
    grown heard held hid hit hung kept knew known laid lay led left lent lost made meant met paid put ran
    read rode rose said sang sank sat saw seen sent set shook shot shown shut slew sold sought spent spoke
    spoken stole stood struck sung swam taken taught thought threw told took understood went won wore written
    wrote""")
PAST = rf"(?:(?:co-|re-)?[a-z]+[a-df-z]ed|agreed|{any_of(IRREGULAR_VERBS)})"  # a pattern for any past form
# The endings of words that are seldom names.
COMMON_ENDING = re.compile(r"[a-z]{4}(?:ly|ing|ed|[st]ion|[ae]nt|ness|ity|ship|ous|ful|ical|ive|ble)s?$")
# Common verbs, so that their present tense is known without an ending.
VERBS = words("""activate advise affect appear arise become believe belong bind block border bring cause chair
    compete connect consist contain continue contribute decrease depend derive describe destroy develop
    differ direct discover eat employ encode enhance explain flow follow give hold imply improve include
    increase induce inhibit interact involve join kill know lead learn lie live love make manage marry meet
    occur operate own phosphorylate prevent produce promote protect provide publish receive reduce regulate
    remain represent require resemble run say see sell send serve stand stimulate suppress take teach tell
    tend treat visit work write""")
# Other words that owe their capital to opening a sentence.
OPENERS = words("""access according ah alas apart ask average aye certain come consider damage dear design
    despite different due early except food former get give go good growth half hello imagine keep land let
    life listen local look make modern music native nay nearby note o oh ok okay old people please poor power
    prior public recent research rest see service similar small success support suppose sure take tell thank
    thanks think time total traffic try use various wait water work yes young""")
# With the plain nouns and adjectives that often do, and that titles are made of.
ORDINARY = OPENERS | words("""action admission advice alumni analysis anger architecture attendance bad
    beauty behaviour big blood body business call capacity care cargo cast change children cinematography
    climate coal colour commentary conflict control copper cost cover coverage credit crime dance danger data
    day days death debate demand dialogue discovery distance dream dreams earth economy energy entry escape
    evidence eyes failure fame family famine farm fear feedback fire fish flight footage force freight fuel
    gameplay girl hair heart heat heavy height high ice income industry interest iron journey knowledge
    labour lack large larvae law lead legend length letter letters light literacy live love low lyrics maize
    man matches meat men money name news night oil output passenger pay peace plot popular portrait poverty
    practice praise pressure price progress rail rain rainfall religion repair response return revenue rice
    right road room run safety sales salt science sex shell short singles size sleep snow soil sound space
    speed sport steel stories story strong students study style surface talk tea technology temperature text
    theory timber tourism trade travel trouble truth value version violence vocals voice walk war waste
    wealth weather weight welcome wheat wind wine woman women wood world year years""")
CALENDAR = words("""january february march april may june july august september october november december feb
    apr aug sept oct nov dec monday tuesday wednesday thursday friday saturday sunday mondays tuesdays
    wednesdays thursdays fridays saturdays sundays ad bc bce ce am pm a.m p.m""")
# Stretches of time, which are no more entities than months are.
PERIODS = words("""age ages cambrian carboniferous christmas cretaceous devonian easter eocene holocene
    jurassic mesozoic miocene neolithic oligocene paleocene paleolithic permian pleistocene pliocene
    triassic""")
SHORT_MONTHS = words("jan feb mar apr jun jul aug sep sept oct nov dec")
# Parts of a document, which a number follows.
DIVISIONS = words("""appendix book chapter class episode eq equation fig figure game grade level no number
    page part phase round season section stage table top type version vol volume week""")

MALE_HONORIFICS = words("""archduke baron count duke earl father herr king lord master mister monsieur mr
    prince sir sultan tsar uncle viscount""")
FEMALE_HONORIFICS = words("""mrs ms miss madam madame mme mlle mademoiselle lady dame queen princess duchess
    countess baroness aunt mother sister frau""")
HONORIFICS = (
    MALE_HONORIFICS
    | FEMALE_HONORIFICS
    | words("""capt captain col colonel doctor dr emperor empress inspector major pope prof professor rev
        reverend sergeant sgt squire""")
)
MALE_NAMES = words("""aaron abraham adam ahmed alan albert alexander alfred ali andrew anthony antonio
    arnold arthur benjamin bernard brian bruce carl carlos charles christopher daniel david dennis donald
    douglas edgar edmund edward edwin eric ernest eugene francis francisco frank frederick friedrich gabriel
    gary geoffrey george gerald gilbert giovanni gregory hans harold henry herbert horace howard hugh ian
    isaac ivan jacob jacques james jason jeffrey jeremy johann john jonathan jose joseph joshua juan karl
    keith kenneth kevin lawrence leonard lewis louis luis luke marcus mark martin matthew michael miguel
    mohammed muhammad nathan nathaniel nicholas oliver oscar patrick paul pedro peter philip pierre ralph
    raymond richard robert roger ronald samuel scott sebastian simon stephen steven theodore thomas timothy
    victor vincent walter wilhelm william""")
FEMALE_NAMES = words("""abigail agatha agnes alexandra alice amanda amelia amy ana angela ann anna anne
    barbara beatrice bridget carol caroline catherine cecilia charlotte christina christine claire clara
    cynthia deborah diana dorothy edith eleanor elena elizabeth ellen emily emma esther eva fatima florence
    frances gertrude grace hannah harriet helen henrietta irene isabel isabella jane janet jennifer jessica
    joan josephine judith julia julie karen katherine laura linda lisa louisa louise lucy lydia margaret
    maria marian marianne marie martha mary matilda melissa michelle nancy natalie nicole olivia patricia
    rachel rebecca rose ruth sandra sara sarah sofia sophia sophie stephanie susan sylvia teresa
    victoria""")
GIVEN_NAMES = MALE_NAMES | FEMALE_NAMES
JOB_TITLES = words("""administrator admiral adviser advisor ambassador analyst archbishop attorney baronet
    bishop brigadier ceo cfo chair chairman chairwoman chancellor chaplain chief coach commandant commander
    commissioner commodore companion congressman congresswoman consul coordinator councillor counsel cto
    curator delegate deputy director editor engineer executive fellow founder gen general gov governor
    headmaster hon honorable honourable judge justice leader lecturer librarian lieutenant lt magistrate
    manager marshal mayor member minister officer partner prefect premier president prime principal provost
    rector regent rep representative secretary sen senator sheriff speaker spokesman spokeswoman
    superintendent treasurer trustee vice viceroy""")
TITLES = HONORIFICS | JOB_TITLES
# With those that are as often a name or a plain noun, so that the spotter cannot strip them.
MALE_TITLES = MALE_HONORIFICS | words("""brother don emperor marquis pope senor sheikh signor squire""")
FEMALE_TITLES = FEMALE_HONORIFICS | words("auntie dona signora senora fraulein empress mistress widow")
_OTHER_TITLES = words("""saint st cardinal cousin detective farmer nurse parson pastor deacon
    rabbi imam constable corporal private""")
PERSON_TITLES = TITLES | MALE_TITLES | FEMALE_TITLES | _OTHER_TITLES
TITLES_AS_SURNAMES = words("bishop judge justice marshal rector")
# Words that belong to the title after them: "Foreign Minister".
OFFICES = words("""acting affairs agriculture air art arts assistant associate business chemistry civil
    commerce communications computer creative crown culture defence defense development economics education
    electrical emeritus energy engineering environment external field finance financial fine foreign former
    grand head health industry interior internal justice labor labour laws literature managing marketing
    mathematics mechanical medicine natural operating parliamentary permanent philosophy physics political
    press public rear research resources science sciences security senior social sports staff state technical
    technology trade transport visiting""")
# Abbreviations that may also end a sentence.
NAME_SUFFIXES = words("jr sr inc ltd co corp bros esq")

# Often capitalised, but no name when alone.
GENERIC = words("""a-side ai api autumn b-side b.a b.s b.sc ba bachelor best bronze bsc cd central ceo cpu
    diy dj dna dvd east eastern ep federal final fm gdp gold government gui hd id international internet iq
    lcd lp m.a m.d m.s m.sc ma mass mba md men mp msc mvp national north northern ok opposition pc pdf ph.d
    phd platinum ram rna romanised romanized royal silver south southern spring summer tv usd vhs vip west
    western winter women zip""")
LETTERS_AFTER_NAMES = words("cbe dbe dso frs kbe kcb mbe mp obe phd qc")
POLITIES = words("center centre duchy empire hall kingdom republic states")  # that go on with "of" or "for"
PLACE_PREFIXES = words("""cape east eastern fort lake los mount mt north northern port san south southern
    west western""")
# Countries and continents.
COUNTRIES = words("""afghanistan africa albania algeria america angola antarctica antigua_and_barbuda
    argentina armenia asia australia austria azerbaijan bahamas bahrain bangladesh barbados belarus belgium
    benin bhutan bolivia bosnia bosnia_and_herzegovina botswana brazil britain brunei bulgaria burkina_faso
    burma burundi cambodia cameroon canada chile china colombia congo costa_rica croatia cuba cyprus
    czech_republic czechoslovakia denmark dominican_republic ecuador egypt el_salvador england eritrea
    estonia ethiopia europe fiji finland france gabon gambia germany ghana great_britain greece guatemala
    guinea guyana haiti honduras hong_kong hungary iceland india indonesia iran iraq ireland israel italy
    ivory_coast jamaica japan kazakhstan kenya korea kosovo kuwait kyrgyzstan laos latvia lebanon liberia
    libya liechtenstein lithuania luxembourg macedonia madagascar malawi malaysia mali malta mauritania
    mauritius mexico moldova monaco mongolia montenegro morocco mozambique myanmar namibia nepal netherlands
    new_zealand nicaragua niger nigeria north_korea northern_ireland norway oman pakistan palestine panama
    papua_new_guinea paraguay persia peru philippines poland portugal prussia puerto_rico qatar romania
    russia rwanda samoa saudi_arabia scotland senegal serbia sierra_leone singapore slovakia slovenia somalia
    south_africa south_korea soviet_union spain sri_lanka sudan suriname sweden switzerland syria taiwan
    tajikistan tanzania thailand togo tonga trinidad_and_tobago tunisia turkey turkmenistan u.k u.s uganda uk
    ukraine united_arab_emirates united_kingdom united_states uruguay us usa ussr uzbekistan venezuela
    vietnam wales yemen yugoslavia zambia zimbabwe""")
NATIONALITIES = words("""afghan african albanian algerian american arab argentine armenian asian australian
    austrian azerbaijani bangladeshi belarusian belgian bolivian bosnian brazilian british bulgarian burmese
    cambodian canadian chilean chinese colombian croatian cuban czech danish dutch ecuadorian egyptian
    english estonian ethiopian european filipino finnish french georgian german ghanaian greek haitian
    hungarian icelandic indian indonesian iranian iraqi irish israeli italian jamaican japanese kenyan korean
    latvian lebanese lithuanian malaysian mexican mongolian moroccan nepalese nigerian norwegian pakistani
    palestinian persian peruvian polish portuguese prussian roman romanian russian saudi scottish serbian
    singaporean slovak slovenian soviet spanish swedish swiss syrian taiwanese thai tunisian turkish ugandan
    ukrainian uruguayan venezuelan vietnamese welsh yugoslav""")
NATIONS = COUNTRIES | NATIONALITIES
# The last word of a name, or the one before "of", that gives its type away.
TYPE_HEADS = {
    "organization": words("""academy administration agency airlines airways alliance archdiocese army
        assembly association athletic authority band bank battalion board brewery brigade bureau cabinet
        chamber church club co college command commission committee company congress conservatory cooperative
        corp corporation corps council court department diocese division enterprises entertainment exchange
        f.c faculty fc federation films fleet force foundation front fund gallery gmbh government group guard
        home hospital house inc industries institut institute institution laboratories laboratory labs league
        legion legislature library llc ltd media ministry motors movement museum museums nations navy network
        office orchestra order organisation organization parliament party pictures plc police press
        productions publishing railroad railway railways records regiment school seminary senate service
        society squadron studios survey systems team technologies trust union university"""),
    "place": words("""abbey airport archipelago area avenue basin bay beach borough bridge building canal
        canton canyon cape castle cathedral cemetery center centre city coast county creek dam desert
        district duchy empire falls forest garden gardens glacier governorate gulf hall harbor harbour
        highway hill hills hotel inlet island islands isle kingdom lake lane mall mosque mount mountain
        mountains municipality oblast ocean palace parish park peak peninsula plateau port prefecture
        province range region republic reservoir ridge river road sea shoal springs square stadium state
        states station strait street temple territory theatre tower town township tunnel valley village
        voivodeship"""),
    "event": words("""battle campaign championship championships conference contest crisis cup election
        exhibition expedition fair festival finals flood games inquiry massacre olympics open prix rebellion
        revolution siege summit symposium tour tournament uprising war wars"""),
    "work": words("""act award awards book chart chronicle code convention courier declaration dictionary
        edition encyclopedia gazette herald history journal licence license list magazine medal plan prize
        register report review saga series show symphony times treaty"""),
    "concept": words("effect equation hypothesis law principle syndrome theorem theory"),
}
# Nouns that give the type of the name beside them: "the novel Emma", "Lyon is a city".
TYPE_NOUNS = {
    "person": words("""activist actor actress architect artist astronomer athlete author bassist biologist
        botanist boxer brother businessman businesswoman chemist composer cricketer critic cyclist daughter
        designer diplomat drummer economist engineer entrepreneur explorer father filmmaker footballer friend
        geologist goalkeeper guard guitarist historian husband inventor journalist lawyer librarian linguist
        mathematician mother musician naturalist novelist painter philosopher photographer physician
        physicist pianist player playwright poet politician priest producer psychologist quarterback rapper
        reporter scholar scientist screenwriter sculptor singer singer-songwriter sister soldier son
        songwriter statesman striker swimmer theologian vocalist wife wrestler writer"""),
    "organization": words("""agency band club company firm label organisation organization party publisher
        school team university"""),
    "place": words("""capital city commune community country county district hamlet island lake mountain
        municipality neighborhood neighbourhood parish province region river settlement state suburb town
        township tributary village"""),
    "work": words("""album anthology book comedy documentary drama film game magazine movie musical newspaper
        novel novella opera play poem sequel series single sitcom song soundtrack thriller"""),
    "event": words("battle election festival tournament war"),
}
HEADS = {word: type for type, heads in TYPE_HEADS.items() for word in heads}
NOUNS = {word: type for type, nouns in TYPE_NOUNS.items() for word in nouns}
SETTLEMENTS = TYPE_NOUNS["place"] - {"capital", "community", "suburb", "tributary"}  # "the city of Lyon"
# The words that a title leaves in lower case.
SMALL = ARTICLES | PREPOSITIONS | PARTICLES | {"and", "or", "'s", "'"}
