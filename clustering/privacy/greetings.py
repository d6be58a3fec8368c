"""Finds the reader's own name, where a page greets them or says who is signed in."""

import re
from itertools import accumulate, pairwise
from typing import NamedTuple
from unicodedata import normalize

import re2

from clustering.text.clean import normalised
from clustering.text.cues import SPACES, Screen
from clustering.text.scripts import HAN, HANGUL, KANA, KATAKANA

# No more names than this are taken from one page.
_MAX_NAMES = 20
# A name stands at most this many lines from the words of its greeting.
_MAX_LINES_APART = 3
# One or two words in any script: "空野 雲子", "kumo88"
_CJK_NAME = r"(?P<name>[^\W\d_][\w・.-]{0,15}(?: [^\W\d_][\w.-]{0,15})?)"
# The shortest run of such words that lets the rest of the pattern match
_LAZY_NAME = r"(?P<name>[^\W\d_][\w・. -]{0,24}?)"
_CAPITALISED = r"[A-ZÀ-ÞА-ЯЁ][\w'-]{1,40}"
# "Ann Vex", "Dr. Ann B. Vex"
_NAME = (
    r"(?:(?:Mr|Mrs|Ms|Dr|Herr|Frau|Sr|Sra|Mme|Madame|Monsieur)\.? )?"
    rf"(?P<name>{_CAPITALISED}(?: [A-ZÀ-ÞА-ЯЁ]\.| {_CAPITALISED}){{0,3}})"
)
# "@ann.vex", "ann@host.org", "Ann Vex"
_LOGIN = rf"@?(?P<name>\w[\w.@+-]{{0,60}}\w(?: {_CAPITALISED}){{0,3}})"
# The punctuation between a greeting and a name
_PAUSE = r"[、,!:\s]{0,3}"
# 様 is no honorific in 仕様, 模様 and the like.
_SAMA = "(?: 様| さま|(?<![仕模同多異文紋態有])様)"
_HONORIFIC = f"(?: ?さん|さま|{_SAMA})"
# A Japanese name as it stands in a letter: "空野 雲子", "空野くもこ"
_ADDRESSEE = (
    rf"[々{HAN}{KATAKANA}A-Za-z・]{{1,12}}(?: [々{HAN}{KANA}ーA-Za-z]{{1,12}}|[ぁ-ん]{{2,4}})?"
)
# What follows a salutation is a message: "Dear Evan Hansen, the musical" has none.
_MESSAGE = (
    r"(?=[,:] ?(?:\n|$)|!|\.(?:\s|$)|[,\n][^\n]{0,120}?"
    r"(?:\b(?i:your?|we|our|i|my|thanks?|please|welcome|is|are|has|have|was|will)\b|[.!?](?:\s|$)))"
)
# "王云", "王云女士"
_CHINESE_NAME = r"(?P<name>\w{1,12}?) ?(?:先生|女士|小姐)?"


class _Greeting(NamedTuple):
    """One way to address the reader. WORDS, in the pattern and the cue, stands for `words`."""

    words: str
    """The greeting's own words as plain text, with | between the alternatives."""
    pattern: str
    """Where the name stands beside them."""
    cue: str = "WORDS"
    """What the screen looks for. Words that are common outside greetings need more context."""


_GREETINGS = [
    # "空野さん、こんにちは"
    _Greeting(
        "こんにちは|こんばんは|おはよう|ようこそ|おかえり|お帰り|いつもご利用|ログイン中|ログインして"
        "|のマイページ|へのおすすめ|におすすめ|のアカウント|のポイント|このたび|この度|いつもお世話|平素"
        "|ご注文|ご予約|ご購入|ご登録|お買い上げ|お申し込み|お問い合わせいただ|の注文|宛",
        rf"{_CJK_NAME}{_HONORIFIC}{_PAUSE}(?:として|で|の)?WORDS",
        cue=rf"(?:さん|さま|様){_PAUSE}(?:として|で|の)?WORDS",
    ),
    # A letter opens with its addressee, on a line of their own: "空野 雲子 様".
    _Greeting(
        "様|殿| さま",
        rf"(?<![^\n]) ?(?P<name>{_ADDRESSEE})(?:{_SAMA}| 殿) ?(?![^\n])",
        cue=r"WORDS ?(?:\n|$)",
    ),
    # "お届け先: 空野雲子様"
    _Greeting(
        "ご注文者|ご予約者|ご契約者|お届け先|宛名|受取人|ございました|ございます",
        rf"WORDS[名様。]{{0,2}}{_PAUSE}(?P<name>{_ADDRESSEE}){_SAMA}(?![ぁ-ん々])",
    ),
    # "ようこそ、空野さん"
    _Greeting(
        "こんにちは|こんばんは|おはようございます|ようこそ|おかえりなさい|お帰りなさい|ログイン中",
        rf"WORDS{_PAUSE}{_LAZY_NAME}{_HONORIFIC}",
    ),
    # "kumoとしてログイン"
    _Greeting("としてログイン|でログイン中", rf"{_CJK_NAME} ?WORDS"),
    # "お名前: 空野 雲子"
    _Greeting("ログイン中|お名前|氏名", rf"WORDS ?: ?{_CJK_NAME}"),
    # "Welcome back, Ann"
    _Greeting(
        "Hello|Hi|Hey|Howdy|Welcome|Welcome back|Welcome Back|Good morning|Good afternoon"
        "|Good evening|Thank you|Thanks|Thanks for your order|Thank you for your order",
        rf"\bWORDS,\s?{_NAME}",
        cue="WORDS,",
    ),
    # "Hi Ann!"
    _Greeting(
        "Hello|Hi|Hey|Welcome", rf"\bWORDS {_NAME}(?=[,!\n]|\.(?:\s|$)|$)", cue="WORDS [A-ZÀ-ÞА-ЯЁ]"
    ),
    # "Dear Ann Vex, your parcel has left"
    _Greeting("Dear", rf"\bWORDS {_NAME}{_MESSAGE}"),
    # "Hallo Anna,"
    _Greeting(
        "Hallo|Guten Tag|Willkommen|Willkommen zurück|Bonjour|Bienvenue|Hola|Olá|Ciao|Witaj"
        "|Merhaba|Sehr geehrte|Sehr geehrter|Estimado|Estimada|Prezado|Prezada|Gentile",
        rf"\bWORDS,? {_NAME}(?=[,!:\n]|$)",
    ),
    # "Ann, your order has left"
    _Greeting(
        "your order|your booking|thanks for your|thank you for your|ваш заказ|Ваш заказ"
        "|спасибо за заказ|спасибо за покупку",
        rf"(?<![^\n]){_NAME}, WORDS",
        cue=", WORDS",
    ),
    # "Получатель: Анна Векс"
    _Greeting("Спасибо за заказ|Спасибо за покупку|Получатель", rf"WORDS[,:] {_NAME}"),
    # "收货人: 王云"
    _Greeting("收货人|收件人|收貨人", rf"WORDS ?: ?(?P<name>[{HAN}]{{2,4}})"),
    # "王云女士,您的订单"
    _Greeting(
        "您的订单|您的訂單|感谢您|感謝您",
        rf"(?<!\w)(?P<name>[{HAN}]{{1,4}}) ?(?:先生|女士|小姐){_PAUSE}WORDS",
    ),
    # "받는 분: 김구름"
    _Greeting(
        "받는 분|받는분|받는 사람|수령인|주문자",
        rf"WORDS ?: ?(?P<name>[{HANGUL}]{{2,4}}?)(?: ?님|\b)",
    ),
    # "Deliver to Ann"
    _Greeting("Welcome back|Welcome Back|Good morning|Good evening|Deliver to", rf"WORDS {_NAME}"),
    # "Signed in as ann.vex"
    _Greeting(
        "Signed in as|signed in as|Signed In As|Signed in As|SIGNED IN AS|Вы вошли как"
        "|Angemeldet als|angemeldet als|Connecté en tant que|Conectado como"
        "|Logged in as|logged in as|Logged In As|Logged in As|LOGGED IN AS|вы вошли как",
        rf"WORDS:?\s{_LOGIN}",
    ),
    # "Здравствуйте, Анна"
    _Greeting(
        "Здравствуйте|Привет|Добро пожаловать|Добрый день|Добрый вечер|С возвращением"
        "|Уважаемый|Уважаемая",
        rf"WORDS,? {_NAME}",
    ),
    # "您好,王云"
    _Greeting(
        "您好|你好|欢迎回来|歡迎回來|欢迎您|歡迎您|尊敬的|亲爱的|親愛的|当前用户|已登录|已登入",
        rf"WORDS{_PAUSE}{_CHINESE_NAME}(?=[,.!。:\s]|$)",
    ),
    # "王云,您好"
    _Greeting(
        "您好|你好|欢迎回来|歡迎回來|欢迎您|歡迎您",
        rf"(?<!\w){_CHINESE_NAME}[, ] ?WORDS",
        cue="[, ]WORDS",
    ),
    # "김구름님의 주문"
    _Greeting(
        "안녕|환영|반갑|반가|으로 로그인|의 마이|주문|예약|결제|배송|장바구니|구매해",
        rf"(?P<name>\w{{2,15}}?) ?(?:고객|회원)?님(?:의|께서?|이)?{_PAUSE}WORDS",
        cue=rf"님(?:의|께서?|이)?{_PAUSE}WORDS",
    ),
    # "안녕하세요, 김구름님"
    _Greeting(
        "안녕하세요|환영합니다|반갑습니다",
        r"WORDS[,.!\s]{0,3}(?P<name>\w{2,15}?) ?(?:고객|회원)?님",
    ),
]
_PATTERNS = [each.pattern.replace("WORDS", f"(?:{each.words})") for each in _GREETINGS]
_SCREEN = Screen([each.cue.replace("WORDS", f"(?:{each.words})") for each in _GREETINGS])

# A name that starts with one of these is no person's: "Hello, World".
_NOBODY = frozenset(
    "world kitty everyone everybody all there guest guests friend friends reader readers home back "
    "sign i i'm i've it's we it this my the you and to sir madam customer team guys folks new "
    "ゲスト 神 王 王子 お姫 奥 大家 朋友 用户 用戶 会员 會員 世界 "
    "мир друзья гость welt mundo".split()
)
# Japanese and Korean call whole groups, and people in a role, by the same honorifics as a name.
_ROLE = re.compile(
    "(?:皆|みな|客|者|各位|会員|ユーザー|疲れ|苦労|世話|馳走|고객|회원|사장|선생|부모|기사)$"
)
# For each letter, its full-width or half-width form: Ａ for A, ﾛ for ロ
_OTHER_WIDTH = {normalize("NFKC", chr(code)): chr(code) for code in range(0xFF21, 0xFFA0)}


def _in_any_width(letter: str) -> str:
    """Return an RE2 pattern for all the ways to write a letter that NFKC turns into it."""
    parts = (f"[{part}{_OTHER_WIDTH.get(part, '')}]" for part in normalize("NFD", letter))
    return f"[{SPACES}]+" if letter == " " else f"(?:{letter}|{''.join(parts)})"


# NFKC is too slow for every page's menus, so the words are first looked for as they are written.
_WORDS = [words for greeting in _GREETINGS for words in greeting.words.split("|")]
_ANY_WORDS = re2.compile("|".join("".join(map(_in_any_width, words)) for words in _WORDS).encode())


def reader_names(text: str) -> set[str]:
    """Return the names by which a page greets its reader, and their parts and other forms."""
    if not (text := _near_greetings(text)):
        return set()
    text = re.sub(r"[^\S\n]+", " ", normalised(text))
    patterns = [_PATTERNS[number] for number in sorted(_SCREEN.suspects(text))]
    matches = [match for pattern in patterns for match in re.finditer(pattern, text)]
    # A page greets its reader before its commenters greet each other.
    names = dict.fromkeys(match["name"].strip() for match in sorted(matches, key=re.Match.start))
    people = [name for name in names if not _is_nobody(name)][:_MAX_NAMES]
    return {form for name in people for form in _forms(name) if len(form) > 1}


def _is_nobody(name: str) -> bool:
    """Tell whether a name is that of a group or a role, such as "everyone" or お客."""
    return name.split()[0].lower() in _NOBODY or bool(_ROLE.search(name))


def _near_greetings(text: str) -> str:
    """Return the lines near a greeting's words, with a bar for each gap between them; or ""."""
    data = text.encode(errors="replace")
    if not (starts := [match.start() for match in _ANY_WORDS.finditer(data)]):
        return ""
    breaks = (data.count(b"\n", *between) for between in pairwise([0, *starts]))
    steps = range(-_MAX_LINES_APART, _MAX_LINES_APART + 1)
    near = {number + step for number in set(accumulate(breaks)) for step in steps}
    lines = text.split("\n")
    kept = sorted(near | {number + 1 for number in near})
    return "\n".join(lines[n] if n in near else "|" for n in kept if 0 <= n < len(lines))


def _forms(name: str) -> set[str]:
    """Return the forms in which the rest of the page may use a name."""
    parts = re.split(r"[ ・]", name)
    forms = {name, "".join(parts), *parts}
    # The last word before さん, in case the pattern took in more, and the family name alone.
    if match := re.search(rf"[々{HAN}]{{2,}}$|[{HANGUL}]{{2,}}$", name):
        whole = match[0]
        forms |= {whole, *(f"{whole[:n]} {whole[n:]}" for n in range(1, len(whole)))}
        forms |= {whole[:n] + end for n in (1, 2, 3) for end in ("さん", "様", "先生", "女士")}
    return forms
