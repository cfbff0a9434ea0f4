"""Each language's function words: they tell which stemmer a text needs, and are left out of queries."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import Stemmer

UNSPACED = "unspaced"  # Chinese, Japanese, Korean and Thai, which are matched by character

# Folded, as `terms.fold` leaves them. The first language is assumed when nothing points to another.
_FUNCTION_WORDS = {
    "english": """a about after all also am an and any are as at be because been before being both but by can
        could d did do does doing don for from had has have having he her here hers him his how i if in into
        is it its just ll m me might more most much my no nor not of on or our ours re s shall she should so
        some such t than that the their theirs them then there these they this those to too us ve very was we
        were what when where which while who whom whose why will with would you your yours""",
    "portuguese": """a ao aos as ate com como da das de do dos e ela elas ele eles em entre essa esse esta
        estao este eu foi foram ha isso isto ja mais mas meu minha muito na nao nas no nos nossa nosso o onde
        os ou para pela pelas pelo pelos pode por porque quais qual quando quanto quantos que quem sao se sem
        ser seu seus sobre sua suas tambem tem um uma voce""",
    "spanish": """a al como con cual cuales cuando de del donde el ella ellos en entre es esa ese esta estan
        este esto fue hay la las le lo los mas muy no nuestro o para pero por porque puede que quien se ser
        sin sobre son su sus tambien tiene un una y ya""",
    "french": """a au aux avec ce ces cette comment d dans de des du elle en est et il ils je l la le les
        leur mais ne notre nous ou par pas plus pour pourquoi qu quand que quel quelle qui sa se ses son sont
        sur un une vous""",
    "german": """aber als am auch auf aus bei das dass dem den der des die ein eine einem einen einer es fur
        hat ich im in ist mit nach nicht oder sich sie sind uber und von wann warum was welche wenn wer
        werden wie wir wird wo zu zum zur""",
    "russian": """а бы был была было в вы где да для до же за и из или к как какои когда кто ли мы на не но о
        он она они от по почему при с так то у что это я""",
}
FUNCTION_WORDS = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
PARTICLES = frozenset(
    "的了是在我你他她它们吗呢吧啊呀哦嗯和与也都就很这那有个什么怎哪着得地把被给可以不会到能要一些还如果为因所但"
)
LANGUAGES = (*FUNCTION_WORDS, UNSPACED)

# The Portuguese stemmer knows these endings only with their accents, which folding has removed.
_ACCENTED = {"cao": "ção", "coes": "ções", "encia": "ência", "encias": "ências", "avel": "ável", "ivel": "ível"}
_ACCENTED_ENDING = re.compile(f"(?:{'|'.join(_ACCENTED)})$")


@cache
def unspaced_runs() -> re.Pattern[str]:
    # Slow to compile, and English text never needs it.
    return re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af]+")


def unspaced_share(text: str) -> float:
    return 0 if text.isascii() else sum(map(len, unspaced_runs().findall(text))) / len(text)


def detect(words: Sequence[str]) -> str:
    if unspaced_share("".join(words)) > 0.3:
        return UNSPACED
    distinct = set(words)
    votes = {language: len(common & distinct) for language, common in FUNCTION_WORDS.items()}
    votes["english"] += 1  # one stray `os`, `com` or `die` in a line of code decides nothing
    return max(votes, key=votes.__getitem__)


def is_function_word(word: str, language: str) -> bool:
    return word in FUNCTION_WORDS.get(language, ()) or PARTICLES.issuperset(word)


@cache
def stemmer(language: str) -> Callable[[str], str]:
    stem: Callable[[str], str] = Stemmer.Stemmer("english" if language == UNSPACED else language, 0).stemWord
    if language != "portuguese":
        return stem
    return lambda word: stem(_ACCENTED_ENDING.sub(lambda ending: _ACCENTED[ending[0]], word))
