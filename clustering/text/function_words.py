"""Function words by language. The lists are short, since long lists remove topical words."""

from collections import defaultdict
from functools import cache
from itertools import product, repeat

import numpy as np

from clustering.storage import Array
from clustering.text.stemming import fold_tokens

_BM25S_LIST_NAMES = {
    "en": "EN_PLUS", "da": "DANISH", "de": "GERMAN", "es": "SPANISH", "fr": "FRENCH", "it": "ITALIAN",
    "nl": "DUTCH", "no": "NORWEGIAN", "pt": "PORTUGUESE", "ru": "RUSSIAN", "sv": "SWEDISH", "tr": "TURKISH",
}  # fmt: skip
# Entries of those lists that are also content words.
_CONTENT_WORD_EXCEPTIONS = {
    "en": "won haven don ma",
    "es": "estado estados sentido sentidos",
    "fr": "sommes",
    "tr": "ta",
}
_EXTRA_FUNCTION_WORDS = {
    "en": """also although among amongst another cannot can't could eg either else etc even ever every
        he'd he'll hence however i'd i'll i'm i've ie it'll many may might much must neither often onto
        per quite rather several shall she'd she'll since still therefore they'd they'll they're they've
        though thus toward towards unless upon versus via vs we'd we'll we're we've whereas whether whose
        within without would yet across along already around""",
    "ar": """في من على إلى الى عن مع أن ان إن أو او ما لا لم لن قد وقد لقد هذا هذه ذلك تلك هو هي هم نحن
        أنا التي الذي الذين كان كانت يكون تكون كل بعض بعد قبل بين حتى ثم لكن ولكن كما إذا اذا أي غير عند
        عندما حيث خلال منذ أيضا به بها له لها فيه فيها منه منها عليه عليها وفي ومن وهو وهي ولا أنه أنها
        بأن هناك ليس يمكن تم أكثر حول ضد إلا مثل""",
    "bg": """на за от да се не по до при със във че са като това този тази тези той тя те ще или но който
        която което които бе беше има към след през си го му им ги най още само може между""",
    "ca": """el la els les un una uns unes de del dels al als en amb per pel pels que què és són ha han
        va van es se no com més però també aquest aquesta aquests aquestes seu seva seus seves hi ho
        entre sobre fins ser quan molt l' d' s'""",
    "cs": """se si na je jsou byl byla bylo byly být by že ze ve ke do od po pro při za před nad pod mezi
        bez ale nebo jako jak aby když který která které kteří kterou ten ta to tento tato toto této jeho
        její jejich také jen již už než však tak není jsem jsme bude může podle své""",
    "da": "af blandt samt således derfor både flere mere mange eks",
    "de": """ab beim bereits dabei dafür daher darauf davon deren etwa ihrer immer jedoch mehr müssen
        schon sei seien seit sollen sowie viele wäre wer wurde wurden worden zudem""",
    "el": """οι το τα του της των τον την τη τους τις ένα ένας μια μία και κι να θα δεν μη μην σε στο στα
        στη στην στον στις στους με για από προς ως που πως ότι αν αλλά είναι ήταν έχει έχουν αυτό αυτή
        αυτός αυτά μας σας κατά μετά όπως όταν επίσης""",
    "es": """si además así aunque cada cómo hacia mientras mismo puede pueden según ser sido siendo sino
        solo sólo tan través tras""",
    "fa": """در به از که را با این آن برای است بود شد شده می ها های یک تا بر هم نیز یا اما اگر هر ما او
        آنها خود کرد کند شود دارد باید بین پس""",
    "fi": """ja tai sekä mutta että jos kun kuin koska vaan eli ei eivät en on ovat oli olivat olla ollut
        ole olisi se sen sitä siitä siinä siihen ne niiden niitä tämä tämän tätä tässä nämä näiden hän
        hänen he heidän me meidän minä sinä te joka jotka jonka joita jossa joiden mikä mitä miten myös
        vain jo vielä nyt niin kanssa mukaan jälkeen aikana välillä kuten kuitenkin voi voidaan kaikki""",
    "fr": """afin ainsi alors après aussi autre autres avant avoir car cela celle celles celui ceux cet
        cette chaque chez comme comment contre depuis donc dont elles encore entre être leurs lors
        lorsque ni où parce parmi pendant peut peuvent plus plusieurs quand quel quelle sans selon si
        sous tous tout toute toutes très vers ça c' d' j' l' n' qu' s'""",
    "he": """של את על עם אל מן כי אם או גם לא כל זה זו זאת אלה הוא היא הם הן אני אנחנו היה היתה היו יש
        אין אשר בין אבל רק עד כמו כדי לפי אחרי לפני יותר מה כך לו לה בו בה""",
    "hi": """का के की को में से पर ने और या तथा एवं है हैं था थे थी थीं हो होता होती होते होने हुआ हुई
        हुए यह वह ये वे इस उस इन उन इसके उसके उनके इसे जो जिस कि भी ही तो नहीं एक लिए साथ तक द्वारा बाद
        कर करने करते करता किया किए गया गई गए जाता जाती जाते रहा रही रहे सकता सकते सकती अपने अपनी अपना कुछ
        कोई किसी लेकिन जब क्या हम आप मैं वाले बहुत""",
    "hu": """az egy és vagy de hogy ha mint mert is sem nem meg el ki be fel le van vannak volt voltak
        lesz lehet kell ez ezt ezek ennek ebben azt azok annak aki akik ami amely amelyek amelyet amikor
        ahol én te mi ti ők már még csak így úgy itt ott pedig azonban között után előtt alatt által
        szerint miatt során minden más nagyon több illetve valamint""",
    "id": """yang dan di ke dari untuk dengan pada dalam ini itu adalah atau juga tidak akan telah sudah
        oleh sebagai karena bahwa ada dapat bisa mereka kami kita saya anda ia dia para lebih tetapi
        namun jika saat antara terhadap secara tersebut sebuah""",
    "it": """ancora così dopo essere fra già molto ogni oltre poi può possono senza tra dell' all'
        nell' un' l'""",
    "ja": """について における によって による として という ながら ところ および 及び しかし そして 的
        ました ません でした ください なければ でなければ られる できる できま てい ている ていま
        ましょう なかっ ありま ほとんど これら それら""",
    "ko": """이 그 저 것 수 등 및 또는 그리고 그러나 하지만 또한 더 안 못 때 중 한 할 하는 하고 있다 있는
        있습니다 있을 없다 없는 않다 않는 않습니다 된다 되는 됩니다 한다 합니다 했다 했습니다 이다 입니다
        것은 것이 것을 것으로 것입니다 대한 대해 위한 위해 통해 따라 관한 같은 이러한 이런 그는 그의 다른
        모든 가장 많은 은 는 가 을 를 의 에 와 과 로 으로 에서""",
    "nl": "deze echter hebben onze tussen waar welke werden wij zoals zullen",
    "no": "må blant gjennom hos samt slike under vært flere mer",
    "pl": """na do od po za ze we przez przy dla bez nad pod przed między się nie jest są był była było
        były być będzie że żeby aby ale lub albo oraz czy jak jako gdy który która które którzy których
        ten ta to te tego tej tym tych jego jej ich także również tylko już może co tak""",
    "pt": """ainda após assim cada desde onde outro outra outros outras pode podem porque sendo sido
        sobre ter uma""",
    "ro": """și şi sau dar iar că să dacă de la în din pe cu pentru prin spre după fără între despre până
        sub un unei unui al ale ai lui lor cel cea cei cele acest această aceste acesta aceasta care ce
        cum când unde este sunt era fost fi va vor ar au am are se nu mai ca el ea ei ele noi său sa își
        foarte poate""",
    "ru": """это эта этих также который которая которое которые которых является его её своих своей
        однако поэтому очень могут""",
    "sv": "andra både genom hos också ska samt mer många kommer även enligt",
    "th": """ที่ และ ของ ใน การ ความ เป็น มี ได้ ให้ ไม่ ว่า จะ กับ แต่ หรือ จาก โดย เพื่อ ซึ่ง นี้ นั้น
        ก็ ไป มา อยู่ แล้ว ยัง ถึง เมื่อ คือ อย่าง ด้วย ต่อ ตาม กัน เขา เรา คุณ ทำ ถูก กว่า มาก ขึ้น ต้อง
        สามารถ อาจ""",
    "tr": "bir olan olarak",
    "uk": """на до від за із зі по про для при під над між без та або але що щоб як якщо коли не ні це
        цей ця ці цього той він вона воно вони ми ви його її їх який яка яке які був була було були бути
        також вже ще тільки може після через""",
    "vi": """và của là các những một có không được trong cho với này đó để khi từ đã sẽ đang bị bởi về
        như nhưng hoặc cũng thì mà ở tại trên ra vào rất nhiều họ tôi bạn""",
    "zh": """的 了 是 在 和 与 及 或 而 也 都 就 又 还 很 不 没 没有 有 被 把 对 从 向 为 以 于 之 其 这
        那 这个 这些 那些 这样 这种 一个 一些 一种 个 我 你 他 她 它 我们 你们 他们 它们 自己 什么 怎么
        如何 吗 呢 吧 啊 着 过 地 得 将 会 能 要 可 可以 可能 已 已经 但 但是 因为 所以 如果 虽然 以及
        或者 并 并且 而且 等 上 下 中 到 让 给 由 所 更 最 关于 对于 通过 其中 其他 不是 就是 與 這 這個
        這些 為 對 從 於 們 我們 他們 將 會 還 沒有 個 一個 並 因為 已經""",
}
LISTED_LANGUAGES = tuple(dict.fromkeys([*_BM25S_LIST_NAMES, *_EXTRA_FUNCTION_WORDS]))
NON_LATIN_LANGUAGES = frozenset(["ar", "bg", "el", "fa", "he", "hi", "ja", "ko", "ru", "th", "uk", "zh"])
# Each listed language has one bit; this extra bit applies to all languages.
ALL_LANGUAGES_BIT = 1 << len(LISTED_LANGUAGES)
# English titles and names introduce these into every language.
_UNIVERSAL_FUNCTION_WORDS = ("the", "and", "of", "with")


def get_language_bit(language: str) -> int:
    """Return the bit of `language`, or 0 if it has no function word list."""
    return 1 << LISTED_LANGUAGES.index(language) if language in LISTED_LANGUAGES else 0


def get_function_word_bits(words: list[str]) -> Array:
    """Return the bits of the languages in which each of the folded `words` is a function word."""
    return np.fromiter(map(_load_function_word_table().get, words, repeat(0)), np.int64, len(words))


@cache
def _load_function_word_table() -> dict[str, int]:
    from bm25s import stopwords

    bits: dict[str, int] = defaultdict(int)
    for language in LISTED_LANGUAGES:
        function_words = (
            {*getattr(stopwords, f"STOPWORDS_{_BM25S_LIST_NAMES[language]}")}
            if language in _BM25S_LIST_NAMES
            else set()
        )
        function_words.update(_EXTRA_FUNCTION_WORDS.get(language, "").split())
        for word in fold_tokens(
            "\0".join(function_words - {*_CONTENT_WORD_EXCEPTIONS.get(language, "").split()})
        ).split("\0"):
            bits[word] |= get_language_bit(language)
    # Japanese writes particles and suffixes in one or two hiragana, and content words in other scripts.
    hiragana = [chr(code) for code in range(ord("ぁ"), ord("ん") + 1)]
    for first, second in product(hiragana, ["", *hiragana]):
        bits[first + second] |= get_language_bit("ja")
    for word in _UNIVERSAL_FUNCTION_WORDS:
        bits[word] |= ALL_LANGUAGES_BIT
    return dict(bits)
