"""Knows the names that ad servers and shops give to columns, and their words for a status."""

import re
from collections.abc import Iterable, Mapping, Sequence
from unicodedata import normalize

from clustering.meaning.taxonomy import find_all
from streams.catalog.items import MAX_CELL_CHARS
from streams.files.delimited import NamedRow

_STOCK = """availability stock_status in_stock is_in_stock is_available available stock
    stock_quantity inventory_quantity 在庫 在庫数 在庫状況 在庫の有無"""
_OPPOSITE = """売り切れ 倉庫指定 pause paused is_paused disabled is_disabled inactive is_inactive
    archived is_archived deleted is_deleted hidden is_hidden expired is_expired sold_out
    out_of_stock discontinued"""
_NAMES = {
    "id": """item_id ad_id product_id sku 広告_id 商品_id コンテンツ_id アイテム_id 広告番号
        商品コード 商品番号 商品管理番号 商品管理番号(商品url) 管理番号 品番 コード""",
    "title": """product_name item_name product_title ad_title headline name 広告タイトル タイトル
        商品名 広告名 見出し 広告見出し コンテンツ名 品名 名称 名前""",
    "description": """desc summary 説明 説明文 商品説明 商品説明文 pc用商品説明文
        広告文 本文 概要""",
    "url": """link final_url landing_page landing_page_url landing_url destination_url target_url
        click_url link_url product_url product_link リンク リンク先 リンク先_url 商品_url
        商品リンク 商品ページ_url 遷移先_url 最終ページ_url 最終リンク先_url""",
    "keywords": "keyword キーワード 検索キーワード",
    "negative_keywords": """negative_keyword negatives excluded_keywords exclude_keywords
        除外キーワード 対象外キーワード""",
    "categories": "iab_categories iab_category iab_カテゴリー iab_カテゴリ",
    "negative_categories": """negative_category negative_iab_categories excluded_categories
        exclude_categories excluded_iab_categories 除外カテゴリー 除外カテゴリ 除外_iab_カテゴリー
        対象外カテゴリー 対象外カテゴリ""",
    "min_strength": "minimum_strength min._strength 最低一致度 一致度の下限",
    "group": "item_group_id 商品グループ_id 親商品_id 親商品コード",
    "match": "一致方法",
    "start": """start_date start_time start_datetime start_at starts starts_at starts_on date_start
        begin begin_date from_date valid_from active_from available_from 開始 開始日 開始日時
        掲載開始 掲載開始日 掲載開始日時 配信開始日 配信開始日時 販売開始日 販売開始日時""",
    "end": """end_date end_time end_datetime end_at ends ends_at ends_on date_end stop_date
        stop_time to_date until valid_to valid_until valid_through active_until available_until
        expires expires_at expires_on expiry expiry_date expire_date expiration expiration_date
        終了 終了日 終了日時 掲載終了 掲載終了日 掲載終了日時 配信終了日 配信終了日時 販売終了日
        販売終了日時 有効期限""",
    "bid": "入札 入札額 入札単価 入札価格",
    "active": f"""is_active enabled is_enabled status ad_status item_status product_status
        campaign_status state published is_published live is_live visible is_visible
        有効 状態 ステータス 公開 公開状態 配信状態 配信設定 掲載状態 {_STOCK} {_OPPOSITE}""",
}
_AMBIGUOUS = {"state", "published", "live", "available", "状態", "公開"}
"""These may as well hold a place, a date, or the condition of used goods."""
_SINGLE = ("id", "title", "group")
"""These fields are read from one column only."""
_MIN_OWN_CATEGORIES = 3
"""With fewer unknown names than this, a column of categories only has typing errors."""

_YES = "true t yes y on 1 はい オン あり 有 有り ○ ◯ 〇"
_NO = "false f no n off 0 いいえ オフ なし 無 無し × ✕"
_LIVE = """active enabled live running serving delivering eligible approved published visible
    scheduled available instock limitedavailability lowstock onlineonly instoreonly preorder
    presale backorder onbackorder availablefororder madetoorder 有効 配信中 掲載中 公開 在庫あり
    公開中 販売中 在庫有り 残りわずか 予約 予約受付中 入荷待ち お取り寄せ △"""
_WITHDRAWN = """inactive disabled paused stopped suspended onhold ended expired completed finished
    cancelled canceled removed deleted archived withdrawn draft pending inreview underreview
    rejected disapproved unpublished hidden private unavailable notavailable outofstock soldout
    discontinued 無効 停止 停止中 一時停止 終了 非公開 下書き 在庫なし 在庫切れ 売り切れ
    売切れ 品切れ 完売 欠品 在庫無し 販売終了 配信停止 配信終了 掲載終了 審査中 削除"""
_ANSWERS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_AMOUNT = re.compile(r"-?\d[\d,]{0,20}(\.\d+)?")
_STATUSES = _ANSWERS | dict.fromkeys(_LIVE.split(), True) | dict.fromkeys(_WITHDRAWN.split(), False)


def _spellings(names: str) -> list[str]:
    """Return each name with and without its underscores, as `endDate` arrives as `enddate`."""
    return [each for name in names.split() for each in (name, name.replace("_", ""))]


FIELD_OF = {name: field for field, more in _NAMES.items() for name in _spellings(f"{field} {more}")}
"""The field of an item for each name of a column. A field's own name comes first."""

_STOCK_COLUMNS = set(_spellings(_STOCK))
_OPPOSITE_COLUMNS = set(_spellings(_OPPOSITE))
"""In these columns, such as `paused`, a yes withdraws the item."""


def fields_of(mapped: Mapping[str, str]) -> dict[str, str]:
    """Return the field of each column's name, with those that `feed.columns` has `mapped` first.

    A mapped name replaces the usual names of its field, except for `active`, where all count.
    """
    replaced = set(mapped.values()) - {"active"}
    usual = {name: field for name, field in FIELD_OF.items() if field not in replaced}
    field_of = {**mapped, **usual, **mapped}  # The mapped names stand first, and also win.
    return {name: field for name, field in field_of.items() if field != "unused"}


def used_columns(
    rows: Sequence[NamedRow], mapped: Mapping[str, str], header: Iterable[str]
) -> dict[str, str]:
    """Return the columns that are read, with their fields, in the order in which they count.

    An ambiguous column counts only if it holds a status somewhere.
    """
    present = {*header, *(column for _, cells in rows for column in cells)}
    for column in present & _AMBIGUOUS - mapped.keys():
        if not any(_word(cells.get(column, "")) in _STATUSES for _, cells in rows):
            present.remove(column)
    shelves = {cells.get("categories", "")[:MAX_CELL_CHARS] for _, cells in rows} - {""}
    if "categories" not in mapped and _are_own_categories(shelves):
        present.remove("categories")
    used: dict[str, str] = {}
    for column, field in fields_of(mapped).items():
        if column in present and not (field in _SINGLE and field in used.values()):
            used[column] = field
    return used


def _are_own_categories(cells: set[str]) -> bool:
    """Tell whether the cells mostly name a shop's own shelves, and not the taxonomy's."""
    unknown = 0
    for cell in cells:
        try:
            find_all(cell)
        except ValueError:
            unknown += 1
    return unknown >= _MIN_OWN_CATEGORIES and unknown * 2 > len(cells)


def is_on(column: str, cell: str) -> bool:
    """Tell whether this cell lets its item be served. Raise ValueError for an unknown word."""
    word = _word(cell)
    if is_opposite(column):
        if word in _ANSWERS:
            return not _ANSWERS[word]
        # The cell may repeat its column's name. Google Merchant's `pause` says what is paused.
        if word == _word(column) or (column == "pause" and word in ("ads", "all")):
            return False
    elif word in _STATUSES:
        return _STATUSES[word]
    elif is_stock(column) and _AMOUNT.fullmatch(word):
        return float(word.replace(",", "")) > 0
    raise ValueError("not a known status")


def is_stock(column: str) -> bool:
    """Tell whether a column of the field `active` may hold a quantity, as a mapped one may."""
    return column in _STOCK_COLUMNS or column not in FIELD_OF


def is_opposite(column: str) -> bool:
    """Tell whether a yes in this column withdraws the item, as in `paused`."""
    return column in _OPPOSITE_COLUMNS


def _word(cell: str) -> str:
    """Return a cell as the lists above spell it: "https://schema.org/InStock" is "instock"."""
    plain = normalize("NFKC", cell[:MAX_CELL_CHARS]).lower()
    return re.sub(r"^https?://schema\.org/|[\s_]|(?<=\w)-", "", plain)
