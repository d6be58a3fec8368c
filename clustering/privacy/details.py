"""Finds personal details by their form, and takes them out of text."""

import re
from collections.abc import Iterable
from functools import cache

from clustering.text.quick_test import quick_test

GAP = "…"
"""Stands for what was taken out. It ends a compound and a phrase."""

_HAN, _HANGUL, _KATAKANA = "\u3005\u3400-\u9fff", "가-힣", "ァ-ヺー"
_PLACE = f"[{_HAN}{_KATAKANA}]"
_NAME = r"[A-Z][\w'.-]{1,20}"
_RUSSIAN_NAME = r"[А-ЯЁ0-9][\w-]{1,20}"
_STREET = (
    "Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Dr|Court|Ct|Place|Pl|Terrace|Way"
    "|Square|Sq|Parkway|Pkwy|Highway|Hwy|Circle|Crescent|Close|Gardens|Row|Mews|Plaza|Alley"
)
_POSTCODE = r"\d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d"
_UNIT = r"(?:Apt|Apartment|Suite|Ste|Unit|Flat|Floor|#)\.? ?#?\w{1,5}"
_RUSSIAN_STREET = (
    r"(?:ул|пр|пр-т|просп|пер|наб|пл|ш|б-р)\.|(?:улиц|проспект|переул|бульвар|шоссе)\w*"
)
_SECRET_NAMES = (
    "password|passcode|passphrase|pin|token|secret|api[ _-]?key|access[ _-]?key|session[ _-]?id"
    "|パスワード|暗証番号|トークン|認証コード|密码|密碼|验证码|驗證碼|비밀번호|인증번호|пароль"
)
_ACCOUNT_NAMES = (
    r"(?:account|acct|a/c|card|member(?:ship)?|customer|policy|order|passport|routing)"
    r" ?(?:number|no\.?|#|id)|account|iban|sort code|ssn|tel|phone|ending(?: in)?"
    "|口座番号|口座|普通|当座|会員番号|会員id|お客様番号|注文番号|カード番号|電話番号|電話"
    "|[账帐]号|[帳賬]號|卡[号號]|电话|계좌번호|계좌|카드번호|회원번호|전화|сч[её]та?|карты|тел"
)

# Most text has none of these, so each pattern runs only if its quick test finds something.
# A test finds all that its pattern does.
# Every repeat is bounded, or cannot start twice in one run, so time is linear in the text.
_PATTERNS = [
    (quick_test(test), pattern)
    for test, pattern in [
        # Web and e-mail addresses
        (r"://|www\.", r"(?:(?<![a-z])[a-z]{2,10}://|www\.)[!-~]+"),
        (
            "@",
            r"(?<![A-Za-zЀ-ӿÀ-ɏ0-9._%+'-])[A-Za-zЀ-ӿÀ-ɏ0-9._%+'-]++ ?@ ?[A-Za-zЀ-ӿ0-9-]++"
            r"(?:\.[A-Za-zЀ-ӿ0-9-]++)++",
        ),
        (
            r"(?i)at[\])]",
            r"(?ai)(?<![\w.+-])[\w.+-]++ ?[(\[]at[])] ?[\w-]++(?:(?:\.| ?[(\[]dot[])] ?)[\w-]++)+",
        ),
        # What a label calls a secret or an account
        (
            rf"(?i)(?:{_SECRET_NAMES}) ?[:=]",
            rf"(?i)(?<![a-z])(?:{_SECRET_NAMES}) ?[:=] ?[!-~]{{4,}}",
        ),
        (r"Bearer ", r"Bearer [!-~]{12,}"),
        (
            rf"(?i)(?:{_ACCOUNT_NAMES})(?: is|は)?[ :#.№]{{0,3}}[a-z]{{0,6}}-?\d[\d -]{{2}}",
            rf"(?i)(?<![a-zа-я])(?:{_ACCOUNT_NAMES})(?: is|は)?[ :#.№]{{0,3}}"
            r"(?!(?:19|20)\d\d(?![\d-]))[a-z]{0,6}-?\d[\d -]{2,30}\d(?![\d円])[a-z\d-]*",
        ),
        (
            r"[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){3}",
            r"(?a)\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b",
        ),
        (r"[*•xX]{4}", r"(?<![*•xX])(?:[*•xX]{4}[ -]?){1,3}\d{4}"),
        # Postal addresses: Japanese, Chinese, Korean, Russian, English
        (
            r"[市区町村郡].{0,21}[\d一二三四五六七八九十](?:丁目|番|[-−ー‐の]\d)",
            r"(?:〒? ?\d{3}-\d{4}\s?)?"
            rf"(?:{_PLACE}{{0,12}}[ぁ-ん]{{2,5}}市|{_PLACE}{{1,14}}[市区町村郡])"
            rf" ?(?:{_PLACE}|[のがつみなとらいおかけさ]){{0,16}} ?[\d一二三四五六七八九十]{{1,4}}"
            r"(?:丁目|番地?|[-−ー‐の]\d)(?:[\d一二三四五六七八九十丁目番地号−ー‐-]){0,16}"
            rf"(?: ?[A-Za-z{_HAN}{_KATAKANA}・]{{2,24}} ?\d{{1,4}}(?:号室?|階|F)?"
            rf"| ?[A-Za-z{_HAN}{_KATAKANA}・]{{0,20}}(?:ビル|マンション|ハイツ|コーポ|荘))?",
        ),
        ("〒", rf"〒 ?\d{{3}}-?\d{{4}}(?:\s?{_PLACE}{{2,30}})?"),
        (
            r"[路街道巷同段弄] ?\d{1,5} ?[号號]",
            rf"[{_HAN}]{{1,20}}(?:路|街|大道|巷|胡同)(?:[\d一二三四五六七八九十]{{1,4}}[段巷弄]){{0,3}}"
            rf" ?\d{{1,5}} ?[号號]"
            rf"(?:[{_HAN}]{{0,12}}[A-Z\d]{{1,5}}(?:号楼|[栋棟座楼樓层層室]|单元)){{0,4}}",
        ),
        (
            r"[로길동] ?\d",
            rf"(?:[{_HANGUL}]{{1,8}}[도시군구읍면] |서울 ){{1,4}}[{_HANGUL}\d]{{1,12}}[로길동]"
            rf"(?: ?\d{{1,4}}번?길)? ?\d{{1,4}}(?:-\d{{1,4}})?(?![\d년월일개명])"
            rf"(?:,?(?: [{_HANGUL}]{{1,15}})? \d{{1,4}}[동호층]){{0,3}}",
        ),
        (
            "[А-я]",
            rf"(?:\d{{6}}, )?(?:(?:г\. ?)?{_RUSSIAN_NAME}, )?(?:{_RUSSIAN_NAME} )?"
            rf"(?<!\w)(?i:{_RUSSIAN_STREET})(?: ?{_RUSSIAN_NAME}){{0,3}}"
            r",? (?:д\. ?|дом )?\d{1,3}(?!\d)\w?"
            r"(?:,? (?:кв|квартира|корп|к|стр|оф)\.? ?\d{1,4}){0,3}",
        ),
        (
            rf"\d[A-Za-z]?,? [A-Z\d].{{0,90}} (?:{_STREET}|{_STREET.upper()})",
            rf"(?:{_UNIT},? )?(?<![\w.,])\d{{1,5}}[A-Za-z]?,? "
            rf"(?:(?:{_NAME}|[NSEW]\.?|\d+(?:st|nd|rd|th)) ){{1,4}}"
            rf"(?:{_STREET}|{_STREET.upper()})\b\.?(?: [NS]?[EW]\b)?(?:,? {_UNIT})?"
            rf"(?:(?:(?:,? |,?\n){_NAME}){{1,5}},?\s(?:{_POSTCODE})\b"
            rf"|(?:, {_NAME}(?: {_NAME})?){{1,2}})?",
        ),
        (r"Box \d", rf"P\.? ?O\.? Box \d{{1,6}}(?:(?:,? {_NAME}){{1,4}},? (?:{_POSTCODE}))?"),
    ]
]
_LONG_NUMBER = re.compile(r"\d(?:[ ().−ー‐-]{0,2}\d){8,40}")
_DATES = re.compile(r"(?:19|20)\d\d[.-]\d\d?[.-]\d\d?(?!\d).*|(?:(?:19|20)\d\d[ -]?)+")
_LONG_WORD = re.compile(r"[A-Za-z0-9_+/=.-]{16,}")
_TOKEN_PREFIX = re.compile(r"(?:[sprt]k[_-](?:live|test|proj)|gh[pousr]_|xox[a-z]-|AKIA|AIza|eyJ)")
_SAME_KIND = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_has_long_word = quick_test(_LONG_WORD.pattern)
_has_long_number = quick_test(r"\d(?:[ ().−ー‐-]{0,2}\d){8}")
_compiled = cache(re.compile)


def without_details(text: str, names: Iterable[str] = ()) -> str:
    """Clean text without addresses, long numbers, tokens, and these names of its reader."""
    for may_have, pattern in _PATTERNS:
        if may_have(text):
            text = _compiled(pattern).sub(GAP, text)
    if _has_long_word(text):
        text = _LONG_WORD.sub(lambda word: GAP if looks_like_a_token(word[0]) else word[0], text)
    if _has_long_number(text):
        text = _LONG_NUMBER.sub(lambda found: found[0] if _DATES.fullmatch(found[0]) else GAP, text)
    if names := sorted(names, key=lambda name: (-len(name), name)):
        whole_names = rf"(?<![A-Za-zЀ-ӿ])(?:{'|'.join(map(re.escape, names))})(?![A-Za-z])"
        text = re.sub(whole_names, GAP, text, flags=re.IGNORECASE)
    return text


def looks_like_a_token(word: str) -> bool:
    """Random strings change between letters, capitals and digits far more often than names do."""
    if len(word) < 16:
        return False
    if _TOKEN_PREFIX.match(word) or re.search(r"(?i)[\da-f]{8}-[\da-f]{4}-[\da-f]{4}-", word):
        return True
    for part in re.findall(r"[A-Za-z0-9]{12,}", word):
        pieces = len(_SAME_KIND.findall(part))
        has_digit = not part.isalpha()
        if pieces * (4 if has_digit else 3) >= len(part) or (has_digit and len(part) >= 24):
            return True
    return False
