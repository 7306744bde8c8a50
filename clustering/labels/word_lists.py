"""Word lists used only for labeling, never for clustering or search."""


def _parse_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Never part of a label: reporting and quoting, forms of address, light verbs, filler, markup.
FILLER_WORDS = _parse_word_set("""
    say says said saying tell tells told telling ask asks asked asking added adds according announced
    write writes wrote written re fwd fw cc thanks thank please hi hello dear regards sorry
    mr mrs ms dr prof sir inc corp ltd plc
    use uses used using make makes made making get gets got getting go goes going went gone take takes
    took taken taking give gives gave given giving come comes came coming put puts let lets keep keeps
    want wants wanted need needs needed try tries tried trying know knows knew known think thinks thought
    see sees saw seen look looks looked looking seem seems seemed find finds found finding like likes
    show shows showed shown showing propose proposes proposed present presents presented describe describes
    described discuss discusses discussed introduce introduces introduced investigate investigates
    investigated demonstrate demonstrates demonstrated consider considers considered obtain obtains obtained
    provide provides provided include includes included including prove proves proved suggest suggests
    achieve achieves achieved outperform outperforms called became become becomes expected believe
    also however therefore thus hence moreover furthermore although though whether via within without
    upon toward towards among along across around per yet still just even ever never always often already
    really actually probably perhaps maybe quite rather well much many several various every another either
    would could might must shall may cannot anyone anybody anything someone somebody something everyone
    everything nothing thing things lot lots etc eg ie et al vs ago yes ok okay
    http https www com org edu htm amp quot nbsp gt lt
    sagte sagt sagen erklärte teilte hieß heißt laut seien sei worden wurde wurden bereits sowie etwa
    dabei dafür zudem jedoch allerdings mehr rund gibt geht gab kommt soll sollen seit beim immer
    ums ganz gerade schon wohl eher nie kaum etwas weitere weiteren wenigen viele vielen zuvor derzeit
    faire utiliser utilise utilisé utilisés utilisant permet appelé appelés bien beaucoup cependant toutefois
    voire jamais souvent toujours nombreux nombreuses certains certaines plusieurs
    aujourd'hui présentons proposons
    hacer decir tener usar usted mayoría veces siempre nunca aunque
    selon dit déclaré aussi très plus peut peuvent être fait según dijo puede pueden además
    us 表示 认为 进行 可能 可以 已经 成为 没有 什么 如何 怎么
""")

# Filler words that can end a phrase: "land use", "decision making", "quantum well".
PHRASE_ENDINGS = _parse_word_set("use making taking giving well needs thought May Show")

# Too general to stand alone, though fine in a phrase: "New York", "time series", "case law".
VAGUE_WORDS = _parse_word_set("""
    one two three four five six seven eight nine ten first second third last next half
    hundred hundreds thousand thousands million millions billion billions mln bln pct cent percent
    year years month months week weeks day days time times today tonight yesterday tomorrow
    monday tuesday wednesday thursday friday saturday sunday
    january february march april june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec
    new old good better best bad great big large small high higher low lower long little less least
    different similar certain possible important main general particular recent recently previous current
    novel simple single total able available based related existing following early late later sure
    way ways part parts kind sort case cases example examples fact number numbers point end back
    paper papers article articles study studies result results approach approaches method methods
    work works problem problems question questions task tasks people help set
    co info advance
    alpha beta gamma delta epsilon theta kappa lambda mu nu sigma tau phi psi omega
    eins zwei drei vier fünf ersten erste neue neuen neuer jahr jahre jahren jahres prozent millionen
    milliarden uhr woche heute montag dienstag mittwoch donnerstag freitag samstag sonntag
    tagen wochen monaten zeit teil ort bereich angaben
    deux trois ans année première dernier grand grande exemple partie cas fois
    dos tres años año primer primera segunda parte forma lugar ejemplo
    今日 今年 一个 使用 需要 开始 場合
""")

# Topical in some collections, but penalized in favor of more specific words.
BROAD_WORDS = _parse_word_set("""
    model models system systems data information analysis theory type types structure structures
    effect effects performance idea ideas world research process processes form forms value values
    term terms level levels
    condition conditions property properties application applications development area areas issue issues
    line lines order report reports side change changes rate rates support use need state states man men
    site sites page pages home news online official free latest web
    english french user users file files code error errors tool tools resource resources framework
    feature features technique techniques experiment experiments program programs review introduction
    algorithm algorithms aspect aspects challenge challenges combination combinations concept concepts
    context description descriptions experience experiences factor factors impact implications insights
    list measure measures overview perspective perspectives principle principles project projects role
    strategy strategies subject subjects submission team text texts topic topics view word words
    efficient fast robust automatic parallel specific public full left right
    étude approche analyse résultats méthode
""")

# Adjectives and verbs that contexts fail to expose in titles, keyword lists and formulas.
NON_NOUNS = _parse_word_set("""
    academic annual bounded cheap civil clinical commercial compact complex cultural daily dense digital
    direct discrete dynamic easy economic electric empty false federal financial finite foreign formal global
    guilty healthy heavy illegal infinite international legal linear local medical modern monthly national net
    nonlinear nuclear political popular quarterly random regular secure sharp slow smooth social sparse
    stable strong true virtual weak weekly wide wrong young
    accept add agree allow appear apply avoid begin bring buy buys choose compare compile compute connect
    contain convert create define delete detect determine disable enable exist explain extend follow generate
    happen hear holds implement implementing improve learn lose pay prevent raises read receive reduce remove
    replace require retrieve rewrite sell sells send solve speak specify understand
""")

# They describe a document's form or delivery, and are not its subject.
NON_SUBJECTS = _parse_word_set("""
    abstract address advice answer appendix author comment copy description detail e-mail email faq
    introduction mail message note opinion participation post posting preface reply request response
    submission suggestion summary thread
""")

# Names of whole fields and pursuits. A name prefers them to the people, places and things within the field.
FIELD_WORDS = _parse_word_set("""
    accounting advertising agriculture algebra anatomy architecture art arts athletics aviation banking
    baseball basketball botany boxing business chemistry cinema climate commerce computing construction
    cooking cricket crime culture cycling dance defence defense dentistry diplomacy disease drama ecology
    economy education elections employment energy engineering entertainment environment farming fashion
    fiction film films finance fishing food football forestry gardening geometry golf government grammar
    hardware health healthcare history hockey housing immigration insurance internet investment journalism
    law literature logic manufacturing marketing medicine military mining movies music nursing nutrition
    painting pharmacy poetry programming psychiatry racing religion retail rugby science security shipping
    soccer software sport sports surgery swimming syntax taxation television tennis terrorism theatre theater
    tourism trade transport transportation travel weather welfare wildlife
    acoustics economics electronics ethics genetics genomics graphics linguistics mathematics mechanics
    optics phonetics physics politics pragmatics robotics semantics statistics thermodynamics
""")
FIELD_ENDINGS = ("ology", "onomy", "ography", "osophy")

# Titles and notes bring these into text in other languages, whose analysis keeps them as content words.
ENGLISH_NOTE_WORDS = _parse_word_set("in on for from to by at an french german spanish chinese")

# Codes of the function words allowed inside a phrase. Articles are negative and must follow a connector.
CONNECTORS = {
    word: sign * number
    for sign, words in (
        (1, "of and on to for de du des del della di da do van von für d'"),
        (-1, "the la las los l'"),
    )
    for number, word in enumerate(words.split(), 1)
}
# Function words after which a verb or a predicate is far likelier than a noun.
VERB_CUES = _parse_word_set("""
    i we you he she they who to can will would could should must may not be been is are was were has have had
    wir ich er zu nous je ils se
""")
