"""Postal addresses with a house number, from the postcode or the town to the flat."""

import re

from clustering.privacy.rule import Rule, after
from clustering.text.scripts import HAN, HANGUL, KATAKANA
from clustering.text.word_lists import word_list

_NUMERAL = r"[\d一二三四五六七八九十]"

# Japanese
_PLACE = f"[々{HAN}{KATAKANA}]"
_DASH = "[-−ー‐]"
_BUILDING_NAME = f"[A-Za-z々{HAN}{KATAKANA}・]"
_BUILDING = "ビル|マンション|ハイツ|コーポ|アパート|メゾン|レジデンス|タワー|荘|団地"
_ROOM = "号室|号館|号棟|号|階|F|棟"
_JAPANESE_END = (
    rf"(?:{_NUMERAL}|丁目|番地?|号室?|{_DASH}|の\d){{0,16}}"
    rf"(?:(?:\s?[ぁ-ん]{{2,6}}|\s)?(?:{_BUILDING_NAME}|第\d){{0,20}}(?:{_BUILDING})"
    rf"{_BUILDING_NAME}{{0,10}}(?:[ぁ-ん]{{2,6}} ?\d{{1,4}}(?:{_ROOM})?| ?\d{{1,4}}(?:{_ROOM})?)?"
    rf"| ?{_BUILDING_NAME}{{2,24}} ?\d{{1,4}}(?:{_ROOM})?)?"
    rf"(?:[ -]?[A-Z]?\d{{1,4}}(?:{_ROOM})| ?[A-Z]棟|-[A-Z\d]{{1,4}}){{0,3}}"
)
_JAPANESE_COUNTER = re.compile(rf"[倍位人名年月日時分回件個万億円%歳点](?![々{HAN}])")


def _is_japanese_address(found: re.Match[str]) -> bool:
    """Not 横浜市の1番人気, 地区大会3-2で, or 市場規模2-3倍."""
    rest = found.string[found.start("number") : found.end() + 2]
    if re.match(rf"{_NUMERAL}+(?:丁目|番地|番{_NUMERAL}|{_DASH}\d+{_DASH}\d)", rest):
        return True
    if re.search("[のがとか] ?$|大会|予選|決勝", found["town"]):
        return False
    if re.match(rf"{_NUMERAL}+番", rest):
        return not re.match(rf"{_NUMERAL}+番(?:{_PLACE}|の)", rest)
    return not _JAPANESE_COUNTER.match(re.sub(r"^\d+.\d+", "", rest))


# Chinese. These characters end the sentence that leads up to the address.
_CHINESE_NAME = "[^\x00-\u33ff\ua000-\U0010ffff在的於于是到]"
_CHINESE_PART = "号楼|號樓|单元|單元|[栋棟幢座楼樓层層室]"
_CHINESE_END = (
    rf"(?:[之-]{_NUMERAL}{{1,4}}"
    rf"|[, ]?{_CHINESE_NAME}{{0,12}}?(?:[A-Z]|{_NUMERAL}){{1,5}}(?:{_CHINESE_PART})){{0,5}}"
    r"(?:\d{3,4})?"
)

# Russian
_RUSSIAN_NAME = r"[А-ЯЁ0-9][\w-]{1,20}"
_RUSSIAN_TOWN = rf"(?:\d{{6}}, )?(?:(?:г\. ?)?{_RUSSIAN_NAME}, )?"
_RUSSIAN_STREET = (
    r"(?i:(?:ул|пр|просп|пер|наб|пл|ш|мкр)\.|(?:ул|пр-т|б-р|мкр)\b\.?"
    r"|(?:улиц|проспект|переул|бульвар|шоссе|проезд|набережн|тупик|микрорайон)[а-я]{0,3})"
)
_RUSSIAN_HOUSE = r"\d{1,3}(?!\d)\w?(?:/\d{1,3})?"
_RUSSIAN_FLAT = (
    r",? (?:кв|квартира|корп|корпус|к|стр|строение|оф|офис|подъезд|под|этаж|эт|лит)\.? ?\d{1,4}"
)
_RUSSIAN_END = (
    rf"(?:{_RUSSIAN_FLAT}){{0,4}}"
    rf"(?:(?:, (?:г\. ?)?{_RUSSIAN_NAME}){{0,2}},? \d{{6}}|, г\. ?{_RUSSIAN_NAME})?"
)

# English
_NAME = r"[A-Z][\w'.-]{1,20}"
_SURE_STREET = "Street|St|Avenue|Ave|Rd|Boulevard|Blvd|Ln|Terrace|Parkway|Pkwy|Crescent|Mews"
_STREET = (
    f"{_SURE_STREET}|Road|Lane|Drive|Dr|Court|Ct|Place|Pl|Way|Square|Sq|Highway|Hwy|Circle|Close"
    "|Gardens|Row|Plaza|Alley"
)
_ZIP = r"\d{5}(?:-\d{4})?"
_STATE = (
    "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|P[AR]|RI|S[CD]"
    "|T[NX]|UT|V[AT]|W[AIVY]"
)
# Those that are like no product's name, as "K75RT" and "M2 8GB" are.
_SURE_POSTCODE = (
    r"[A-Z]{1,2}\d[A-Z\d]? \d(?:[A-FH-SU-Z][A-Z]|[GT][AC-Z])|[A-Z]\d[A-Z] ?\d[A-Z]\d"
    rf"|(?:{_STATE}),? {_ZIP}|(?:NSW|VIC|QLD|SA|WA|TAS|ACT|NT) \d{{4}}"
)
_POSTCODE = rf"{_SURE_POSTCODE}|{_ZIP}|[A-Z]{{1,2}}\d[A-Z\d]? ?\d[A-Z]{{2}}"
_UNIT = (
    r"(?:(?i:apartment|apt|suite|ste|unit|flat|floor|fl|room|rm|building|bldg)\b\.? ?#?|# ?)"
    r"(?:[A-Za-z]?-?\d[A-Za-z\d-]{0,5}|[A-Z]\b)|\d{1,2}(?i:(?:st|nd|rd|th) floor)"
)
_NEXT = r"(?:,? |,? ?\n ?)"
_HOUSE = rf"(?:(?:{_UNIT}),? )?(?<![\w.,])(?P<house>\d{{1,5}}(?:[-/]\d{{1,4}})?[A-Za-z]?,?) "
_STREET_NAME = rf"(?:{_NAME}|[NSEW]\.?|\d{{1,3}}(?:st|nd|rd|th))"
_UNITS = rf"(?:{_NEXT}(?:{_UNIT})){{0,3}}"
_TOWN = rf"(?:{_NEXT}{_NAME}(?: (?:upon|on))?){{0,5}}{_NEXT}"
_COUNTRY = rf"(?:{_NEXT}(?:USA?|UK|United States|United Kingdom|Canada|Australia)\b)?"
_TOWN_ALONE = rf"(?:, {_NAME}(?: {_NAME})?){{1,2}}"
_LEADS_TO_ADDRESS = "(?i:address(?: is|:)|(?:lives?|living|resides?) at|(?:ship|deliver) to:?)"
_NOT_STREETS = frozenset(word_list("not-streets", "clustering.privacy"))


def _is_english_address(found: re.Match[str]) -> bool:
    """In a headline, "4 TB Hard Drive" and "2002 Gold Circle Films" have an address's form."""
    if found["postcode"] or found["units"]:
        return True
    names = found["name"].lower().split()
    if re.fullmatch(_SURE_STREET, found["street"], re.IGNORECASE):
        return names[0] not in ("best", "top") and names[-1] != "wall"
    is_year = re.fullmatch(r"(?:1[5-9]|20)\d\d,?", found["house"]) and found["street"][-1] != "."
    goes_on = found["house"].endswith(",") or re.match(" [A-Z]", after(found, 2))
    return _NOT_STREETS.isdisjoint(names[-1:] + names[:1]) and not (is_year and goes_on)


RULES = [
    Rule(
        r"(?:〒? ?\d{3}-\d{4}\s?)?"
        rf"(?:{_PLACE}{{0,12}}[ぁ-ん]{{2,5}}市|{_PLACE}{{1,14}}[市区町村郡])"
        rf"(?P<town> ?(?:{_PLACE}|[のがつみなとらいおかけさ]){{0,16}}? ?)"
        rf"(?P<number>{_NUMERAL}{{1,4}}(?:丁目|番地?|[-−ー‐の]\d)){_JAPANESE_END}",
        _is_japanese_address,
    ),
    Rule(rf"{_PLACE}{{2,12}}\d{{0,2}}丁目\d{{1,3}}(?:番|{_DASH}\d){_JAPANESE_END}"),
    Rule(rf"〒 ?\d{{3}}-?\d{{4}}(?:\s?{_PLACE}{{2,30}}(?:\d{_JAPANESE_END})?)?"),
    Rule(
        rf"{_CHINESE_NAME}{{1,20}}(?:[路街巷弄村里]|大道|胡同)(?:{_NUMERAL}{{1,4}}[段巷弄]){{0,3}}"
        rf" ?\d{{1,5}} ?[号號][楼樓院]?{_CHINESE_END}",
        lambda found: not after(found, 1).startswith(("线", "線")),
    ),
    Rule(
        rf"{_CHINESE_NAME}{{2,20}}\d{{1,3}}(?:号楼|號樓|[栋棟幢])\d{{1,4}}(?:单元|單元|室)"
        + _CHINESE_END
    ),
    Rule(
        rf"(?:[{HANGUL}]{{1,8}}[도시군구읍면] |서울 ){{1,4}}[{HANGUL}\d]{{1,12}}"
        r"(?:[로길동](?: ?\d{1,4}번?길)? ?\d{1,4}(?:-\d{1,4})?(?:번지)?"
        r"|[리가] ?\d{1,4}(?:-\d{1,4}(?:번지)?|번지))(?![\d년월일개명])"
        rf"(?:,?(?: [{HANGUL}]{{1,15}}){{0,2}} [A-Z]?\d{{1,4}}[동호층]){{0,3}}"
        rf"(?: ?\([{HANGUL}\d]{{1,8}}[동가](?:, ?[{HANGUL}\d ]{{1,20}})?\))?"
    ),
    Rule(rf"(?:[{HANGUL}]{{2,15}} ?)?\d{{1,4}}동 ?\d{{1,4}}호"),
    Rule(
        rf"{_RUSSIAN_TOWN}(?:{_RUSSIAN_NAME}(?:ая|ий|ый|ой|ое|ом|ую) {_RUSSIAN_STREET}"
        rf"|(?<!\w){_RUSSIAN_STREET}(?: ?(?:\d{{1,2}} )?{_RUSSIAN_NAME}){{1,3}})"
        rf",? (?:д\. ?|дом )?{_RUSSIAN_HOUSE}{_RUSSIAN_END}"
    ),
    # With another word for the street, or none
    Rule(
        rf"{_RUSSIAN_TOWN}(?:{_RUSSIAN_NAME} )?{_RUSSIAN_NAME}(?: [а-я]{{3,10}})?"
        rf"(?:, (?:д\. ?|дом ){_RUSSIAN_HOUSE}|,? {_RUSSIAN_HOUSE},? кв\.? ?\d{{1,4}})"
        + _RUSSIAN_END
    ),
    Rule(
        rf"{_HOUSE}(?P<name>(?:{_STREET_NAME} ){{1,4}})"
        rf"(?P<street>(?:{_STREET}|{_STREET.upper()})\b\.?)"
        r"(?: (?:[NS]?[EW]|[NS]|North|South|East|West)\b)?"
        rf"(?P<units>{_UNITS})(?:{_TOWN}(?P<postcode>{_POSTCODE})\b{_COUNTRY}|{_TOWN_ALONE})?",
        _is_english_address,
    ),
    # With another word for the street, the postcode or the words before it tell.
    Rule(
        rf"{_HOUSE}{_STREET_NAME}(?: {_STREET_NAME}){{0,3}}{_UNITS}{_TOWN}"
        rf"(?:{_SURE_POSTCODE})\b{_COUNTRY}"
    ),
    Rule(
        rf"{_LEADS_TO_ADDRESS}\s\d{{1,5}}[A-Za-z]?(?: {_STREET_NAME}){{2,4}}{_UNITS}"
        rf"(?:{_TOWN}(?:{_POSTCODE})\b{_COUNTRY}|{_TOWN_ALONE})?"
    ),
    # In lower case it takes both.
    Rule(
        rf"(?i){_HOUSE}(?:{_STREET_NAME} ){{1,3}}(?:{_STREET})\.?{_UNITS}{_NEXT}"
        rf"(?:{_NAME}{_NEXT}){{1,3}}"
        rf"(?:(?:{_STATE}) {_ZIP}|[a-z]{{1,2}}\d[a-z\d]? \d[a-z]{{2}})\b",
        lambda found: not found[0].endswith(("st", "nd", "rd", "th", "am", "pm", "gb", "tb")),
    ),
    Rule(rf"(?i:P\.? ?O\.? Box) \d{{1,6}}(?:{_TOWN}(?:{_POSTCODE})\b{_COUNTRY}|{_TOWN_ALONE})?"),
]
