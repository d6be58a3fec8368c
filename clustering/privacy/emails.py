"""Web and e-mail addresses, also as people disguise them."""

import re

from clustering.privacy.rule import Rule, before
from clustering.text.rarity import MAX_RARITY, rarity
from clustering.text.scripts import CYRILLIC

_LETTERS = f"A-Za-z{CYRILLIC}À-ɏ0-9"
_AT_WORDS = "at|@|アット(?:マーク)?|あっと(?:まーく)?|艾特|골뱅이|앳|собак[аи]|собачка"
_DOT_WORDS = "dot|ドット|どっと|点|點|닷|점|точка"
_OPEN, _CLOSE = r"[(\[{<【]", r"[)\]}>】]"
# Between two names, these are nothing but an @.
_SURE_AT = (
    rf"{_OPEN} ?(?:{_AT_WORDS}) ?{_CLOSE}|[@★☆●■◆◎]|_at_"
    "|アットマーク|アット|あっとまーく|あっと|艾特|골뱅이|собака|собачка"
)
_DOUBTFUL_AT = " at |[*#]| [*#] "
_SPELLED_DOT = rf" ?{_OPEN}(?:{_DOT_WORDS}|\.){_CLOSE} ?| dot | ?(?:ドット|点|點|닷|점|точка) ?"
_DOT = rf"(?:\.|{_SPELLED_DOT})"
_ENDING = "com|net|org|edu|gov|info|biz|example|[a-z]{2}|ру|컴"
_PROVIDERS = re.compile(r"(?i)\w*mail|outlook|yahoo|icloud|aol|proton|gmx|naver|daum|qq|163|126")
_SPEAKS_OF_MAIL = re.compile(
    r"(?i)mail|contact|write to|reach|メール|連絡|[邮郵][箱件]|[联聯][系繫絡]|메일|연락|почт|пишите"
)


def _disguised(at: str) -> str:
    return (
        rf"(?i)(?<![a-z0-9._+-])(?P<user>[a-z0-9._+-]{{1,64}}(?: dot [a-z0-9]{{1,30}}){{0,2}}){at}"
        rf"(?P<host>[a-z0-9-]{{1,40}}(?:{_DOT}[a-z0-9-]{{1,40}}){{0,3}}{_DOT}(?:{_ENDING}))"
        "(?![a-z0-9])"
    )


def _is_an_address(found: re.Match[str]) -> bool:
    """Or else it says where something is to be had: "kayaks at shop.example"."""
    user, host = found["user"], found["host"]
    if re.match("(?i)(?:the|a) ", host):
        return False
    is_login = user.islower() and rarity(user, "en") == MAX_RARITY
    return bool(
        is_login
        or " " in host
        or (_PROVIDERS.match(host) and user.islower())
        or _SPEAKS_OF_MAIL.search(before(found, 30))
    )


RULES = [
    Rule(r"(?:(?<![a-z])[a-z]{2,10}://|www\.)[!-~]+"),
    Rule(
        rf"(?<![{_LETTERS}._%+'-])[{_LETTERS}._%+'-]++ ?@ ?[{_LETTERS}-]++(?:\.[{_LETTERS}-]++)++"
    ),
    Rule(_disguised(f" ?(?:{_SURE_AT}) ?")),
    Rule(_disguised(f"(?:{_DOUBTFUL_AT})"), _is_an_address),
]
