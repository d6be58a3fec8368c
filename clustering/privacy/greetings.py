"""Finds the reader's own name, where a page greets them or says who is signed in."""

import re
from bisect import bisect
from itertools import accumulate
from unicodedata import normalize

import re2

from clustering.text.screen import SPACES, Screen
from clustering.text.scripts import HAN, HANGUL

_MAX_NAMES = 20
_PAUSE_LINES = 3
_CJK_NAME = r"(?P<name>[^\W\d_][\w・.-]{0,15}(?: [^\W\d_][\w.-]{0,15})?)"
_LAZY_NAME = r"(?P<name>[^\W\d_][\w・. -]{0,24}?)"
_CAPITALISED = r"[A-ZÀ-ÞА-ЯЁ][\w'-]{1,40}"
_NAME = (
    r"(?:(?:Mr|Mrs|Ms|Dr)\.? )?"
    rf"(?P<name>{_CAPITALISED}(?: [A-ZÀ-ÞА-ЯЁ]\.| {_CAPITALISED}){{0,3}})"
)
_LOGIN = rf"@?(?P<name>\w[\w.@+-]{{0,60}}\w(?: {_CAPITALISED}){{0,3}})"
_PAUSE = r"[、,!:\s]{0,3}"
_HONORIFIC = " ?(?:さん|様|さま)"
_CHINESE_NAME = r"(?P<name>\w{1,12}?) ?(?:先生|女士|小姐)?"

# The words of a greeting, and where the name stands beside them.
_CUES_AND_PATTERNS = [
    (
        "こんにちは|こんばんは|おはよう|ようこそ|おかえり|お帰り|いつもご利用|ログイン中|ログインして"
        "|のマイページ|へのおすすめ|におすすめ|のアカウント|のポイント",
        rf"{_CJK_NAME}{_HONORIFIC}{_PAUSE}(?:として|で)?CUE",
    ),
    (
        "こんにちは|こんばんは|おはようございます|ようこそ|おかえりなさい|お帰りなさい|ログイン中",
        rf"CUE{_PAUSE}{_LAZY_NAME}{_HONORIFIC}",
    ),
    ("としてログイン|でログイン中", rf"{_CJK_NAME} ?CUE"),
    ("ログイン中|お名前|氏名", rf"CUE ?: ?{_CJK_NAME}"),
    (
        "Hello|Hi|Hey|Howdy|Welcome|Welcome back|Welcome Back|Good morning|Good afternoon"
        "|Good evening|Thank you|Thanks|Thanks for your order|Thank you for your order",
        rf"\bCUE,\s?{_NAME}",
    ),
    ("Hello|Hi|Hey|Dear|Welcome", rf"\bCUE {_NAME}(?=[,!\n]|\.(?:\s|$)|$)"),
    ("Welcome back|Welcome Back|Good morning|Good evening|Deliver to", rf"CUE {_NAME}"),
    (
        "Signed in as|signed in as|Signed In As|Signed in As|SIGNED IN AS|Вы вошли как"
        "|Logged in as|logged in as|Logged In As|Logged in As|LOGGED IN AS|вы вошли как",
        rf"CUE:?\s{_LOGIN}",
    ),
    (
        "Здравствуйте|Привет|Добро пожаловать|Добрый день|Добрый вечер|С возвращением"
        "|Уважаемый|Уважаемая",
        rf"CUE,? {_NAME}",
    ),
    (
        "您好|你好|欢迎回来|歡迎回來|欢迎您|歡迎您|尊敬的|亲爱的|親愛的|当前用户|已登录|已登入",
        rf"CUE{_PAUSE}{_CHINESE_NAME}(?=[,.!。:\s]|$)",
    ),
    ("您好|你好|欢迎回来|歡迎回來|欢迎您|歡迎您", rf"(?<!\w){_CHINESE_NAME}[, ] ?CUE"),
    (
        "안녕|환영|반갑|반가|으로 로그인|의 마이",
        rf"(?P<name>\w{{2,15}}?) ?(?:고객|회원)?님{_PAUSE}CUE",
    ),
    (
        "안녕하세요|환영합니다|반갑습니다",
        r"CUE[,.!\s]{0,3}(?P<name>\w{2,15}?) ?(?:고객|회원)?님",
    ),
]
_GREETINGS = [pattern.replace("CUE", f"(?:{cues})") for cues, pattern in _CUES_AND_PATTERNS]
_SCREEN = Screen(_GREETINGS)
_NOBODY = frozenset(
    "world kitty everyone everybody all there guest guests friend friends reader readers home back "
    "sign i i'm i've it's we it this my the you and to sir madam customer team guys folks new "
    "皆 みな ゲスト お客 会員 大家 朋友 用户 用戶 会员 會員 世界 고객 회원 мир друзья гость".split()
)
_OTHER_WIDTH = {normalize("NFKC", chr(code)): chr(code) for code in range(0xFF21, 0xFFA0)}


def _in_any_width(cues: str) -> str:
    """A pattern for the cues before NFKC, which is too slow for every page's menus."""

    def forms(letter: str) -> str:
        parts = (f"[{part}{_OTHER_WIDTH.get(part, '')}]" for part in normalize("NFD", letter))
        return f"[{SPACES}]+" if letter == " " else f"(?:{letter}|{''.join(parts)})"

    return "|".join("".join(map(forms, cue)) for cue in cues.split("|"))


_CUE = re2.compile(_in_any_width("|".join(cues for cues, _ in _CUES_AND_PATTERNS)).encode())


def reader_names(text: str) -> set[str]:
    """Each name, and the parts of it by which the page may call its reader elsewhere."""
    text = re.sub(r"[^\S\n]+", " ", normalize("NFKC", _near_cues(text)))
    greetings = [_GREETINGS[number] for number in sorted(_SCREEN.suspects(text))]
    matches = [match for greeting in greetings for match in re.finditer(greeting, text)]
    # A page greets its reader before its commenters greet each other.
    names = dict.fromkeys(match["name"].strip() for match in sorted(matches, key=re.Match.start))
    named = [name for name in names if name.split()[0].lower() not in _NOBODY][:_MAX_NAMES]
    return {form for name in named for form in _forms(name) if len(form) > 1}


def _near_cues(text: str) -> str:
    """With a bar for each line that no greeting can reach."""
    data = text.encode(errors="replace")
    if not (cues := list(_CUE.finditer(data))):
        return ""
    ends = list(accumulate(len(line) + 1 for line in data.split(b"\n")))
    cued = {bisect(ends, cue.start()) for cue in cues}
    near = {number + step for number in cued for step in range(-_PAUSE_LINES, _PAUSE_LINES + 1)}
    return "\n".join(
        line if number in near else "|" for number, line in enumerate(text.split("\n"))
    )


def _forms(name: str) -> set[str]:
    parts = re.split(r"[ ・]", name)
    forms = {name, "".join(parts), *parts}
    # The last word before さん, in case the pattern took in more, and the family name alone.
    if match := re.search(rf"[々{HAN}]{{2,}}$|[{HANGUL}]{{2,}}$", name):
        whole = match[0]
        forms |= {whole, *(f"{whole[:n]} {whole[n:]}" for n in range(1, len(whole)))}
        forms |= {whole[:n] + end for n in (1, 2, 3) for end in ("さん", "様", "先生", "女士")}
    return forms
