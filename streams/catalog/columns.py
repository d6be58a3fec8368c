"""The names that ad servers and shops give to a catalog's columns, and their words for a status."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from clustering.meaning.taxonomy import find_all
from streams.files.delimited import NamedRow

_STOCK = "availability stock_status in_stock is_in_stock is_available available"
_OPPOSITE = """paused is_paused disabled is_disabled inactive is_inactive archived is_archived
    deleted is_deleted hidden is_hidden expired is_expired sold_out out_of_stock discontinued"""
_NAMES = {
    "id": "",
    "title": "",
    "description": "desc",
    "url": """link final_url landing_page landing_page_url landing_url destination_url target_url
        click_url link_url product_url product_link""",
    "keywords": "keyword",
    "negative_keywords": "negative_keyword negatives excluded_keywords exclude_keywords",
    "categories": "iab_categories iab_category",
    "match": "",
    "start": """start_date start_time start_datetime start_at starts starts_at starts_on date_start
        begin begin_date from_date valid_from active_from available_from""",
    "end": """end_date end_time end_datetime end_at ends ends_at ends_on date_end stop_date
        stop_time to_date until valid_to valid_until valid_through active_until available_until
        expires expires_at expires_on expiry expiry_date expire_date expiration expiration_date""",
    "bid": "",
    "active": f"""is_active enabled is_enabled status ad_status item_status product_status
        campaign_status state published is_published live is_live visible is_visible
        {_STOCK} {_OPPOSITE}""",
}
_AMBIGUOUS = {"state", "published", "live", "available"}
"""These may as well hold a place or a date."""
_MIN_OWN_CATEGORIES = 3

_YES = "true t yes y on 1"
_NO = "false f no n off 0"
_LIVE = """active enabled live running serving delivering eligible approved published visible
    scheduled available instock limitedavailability lowstock onlineonly instoreonly preorder
    presale backorder onbackorder availablefororder madetoorder 有効 配信中 掲載中 公開 在庫あり"""
_WITHDRAWN = """inactive disabled paused stopped suspended onhold ended expired completed finished
    cancelled canceled removed deleted archived withdrawn draft pending inreview underreview
    rejected disapproved unpublished hidden private unavailable notavailable outofstock soldout
    discontinued 無効 停止 停止中 一時停止 終了 非公開 下書き 在庫なし 在庫切れ 売り切れ"""
_ANSWERS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_STATUSES = _ANSWERS | dict.fromkeys(_LIVE.split(), True) | dict.fromkeys(_WITHDRAWN.split(), False)


def _spellings(names: str) -> list[str]:
    """`endDate` reaches us as `enddate`."""
    return [each for name in names.split() for each in (name, name.replace("_", ""))]


FIELD_OF = {name: field for field, more in _NAMES.items() for name in _spellings(f"{field} {more}")}
"""The field of an item for each name of a column. A field's own name comes first."""

_STOCK_COLUMNS, _OPPOSITE_COLUMNS = set(_spellings(_STOCK)), set(_spellings(_OPPOSITE))


def used_columns(rows: Sequence[NamedRow]) -> list[str]:
    """In the order of `FIELD_OF`. An ambiguous one counts only if it holds a status somewhere."""
    present = {column for _, cells in rows for column in cells}
    for column in present & _AMBIGUOUS:
        if not any(_word(cells.get(column, "")) in _STATUSES for _, cells in rows):
            present.remove(column)
    if _are_own_categories({cells.get("categories", "") for _, cells in rows} - {""}):
        present.remove("categories")
    return [column for column in FIELD_OF if column in present]


def _are_own_categories(cells: set[str]) -> bool:
    """A shop's export has a column of that name for its own shelves. A typing error is rarer."""
    unknown = 0
    for cell in cells:
        try:
            find_all(cell)
        except ValueError:
            unknown += 1
    return unknown >= _MIN_OWN_CATEGORIES and unknown * 2 > len(cells)


def is_on(column: str, cell: str) -> bool:
    """Whether this cell lets its item be served. Raises ValueError for an unknown word."""
    word = _word(cell)
    if column in _OPPOSITE_COLUMNS:
        if word in _ANSWERS:
            return not _ANSWERS[word]
        if word == _word(column):
            return False
    elif word in _STATUSES:
        return _STATUSES[word]
    elif column in _STOCK_COLUMNS and word.isdecimal():
        return int(word) > 0
    raise ValueError("not a known status")


def expected_words(column: str) -> str:
    if column in _OPPOSITE_COLUMNS:
        return "true or false"
    return "a word like true, false, active, paused, in stock or out of stock"


def _word(cell: str) -> str:
    return re.sub(r"^https?://schema\.org/|[\s_]|(?<=\w)-", "", normalize("NFKC", cell).lower())
