"""Knows what ad servers call the columns of their logs, and reads outcomes from the rows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from unicodedata import normalize

from streams.errors import RejectedError
from streams.files.cells import bare_name, check_id
from streams.files.delimited import TOO_MANY_CELLS, TableError
from streams.records.outcome import Kind

# This column of Ad Manager is only a part of an event's key. The time is the other.
_KEY_PART = "eventkeypart"
# The names of each field's column, without spaces or signs. The first that a log has is used.
_NAMES = {
    "user_id": (
        "panelid ashiatouser publisherprovidedid ppid userid userid64 user uid memberid "
        "ユーザーid ユーザid 会員id"
    ),
    "item_id": (
        "itemid item sku productid adid creativeid lineitemid bannerid ad creative "
        "商品id 広告id アイテムid クリエイティブid"
    ),
    "timestamp": (
        "timestamp eventtimeusec2 timeusec2 eventtime eventtimestamp datetime time date ts "
        "日時 発生日時 時刻 日付"
    ),
    "kind": "kind eventtype event eventname type action outcome 種別 種類 イベント イベント種別",
    "outcome_id": f"outcomeid eventid {_KEY_PART}",
    "value": "value revenue totalrevenue conversionvalue amount 金額 売上",
}
FIELDS = tuple(_NAMES)
_NEEDED = ("user_id", "item_id", "timestamp")
_DATE_NAMES = ("date", "day", "日付")
# A log with a row for each impression may say in such a column whether more followed.
_FLAG_NAMES: dict[Kind, tuple[str, ...]] = {
    "click": ("clicked", "click", "isclick", "clicks", "クリック"),
    "conversion": ("converted", "conversion", "isconversion", "conversions", "コンバージョン"),
}
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "": False}
# A log with such a column has counts, and not single outcomes.
_COUNT_NAMES = ("impressions", "imps", "表示回数", "インプレッション数")
_KIND_WORDS: dict[Kind, str] = {
    "impression": "impression impressions imp view 表示 インプレッション",
    "click": "click clicks クリック",
    "conversion": (
        "conversion conversions conv cv purchase activity activities postclick postview pcconv "
        "pvconv コンバージョン 購入 成約"
    ),
}
_KIND_OF_WORD = {word: kind for kind, words in _KIND_WORDS.items() for word in words.split()}
# Google's logs have one of these columns, and write 0 for a user or an item that is unknown.
_GOOGLE_NAMES = ("timeusec2", "eventtimeusec2", "eventsubtype")
# Ad Manager encrypts its own ids of users, but logs a request's key-values as they were sent.
_KEY_VALUES = "customtargeting"
_USER_KEY = "ashiato_user"
# Databases and spreadsheets write these for an empty cell.
_NULLS = frozenset(["null", "Null", "NULL", "(null)", "\\N", "NaN", "nan", "N/A", "#N/A", "-"])
_MICROSECONDS = re.compile(r"\d{15,16}")
_AD_MANAGER_TIME = re.compile(r"^(\d{4}-\d\d-\d\d)-(?=\d\d?:)")
_YEAR_LAST = re.compile(r"(\d\d?|[A-Za-z]{3,9})[-/., ]+\w+[-/., ]+\d\d")
_DECIMAL_COMMA = re.compile(r"-?\d+,(\d{1,2}|\d{4,})|-?\d{1,3}(\.\d{3})+,\d+")
_GROUPED_DIGITS = re.compile(r"-?\d{1,3}(,\d{3})+\.\d+|-?\d{1,3}(,\d{3}){2,}")
NO_HEADER = (
    "it is neither JSON in UTF-8 nor a table with columns for the user, the item and the time: "
    "call them user_id, item_id and timestamp, or name them with --column"
)


class Columns:
    """The columns that are looked for: those that the user has named, or else the usual ones."""

    def __init__(
        self, given: Mapping[str, str], kind: Kind | None, time_format: str | None
    ) -> None:
        self.kind = kind
        self.time_format = time_format
        """How times are written, in the codes of `strptime`."""
        self.given = given
        """The column of each field. `Column:key` is one of the key-values in a column."""

    def name_of(self, field: str, header: Sequence[str] | set[str]) -> str | None:
        """Return the field's column among the bare names of a header, if it has one."""
        given = self.given.get(field)
        names = (
            [bare_name(given), bare_name(given.partition(":")[0])]
            if given
            else _NAMES[field].split()
        )
        if field == "user_id" and not given:
            names.append(_KEY_VALUES)
        return next((name for name in names if name in header), None)

    def fits(self, names: set[str]) -> bool:
        """Tell whether a row with these names is the header."""
        header = set(map(bare_name, names))
        return all(self.name_of(field, header) for field in _NEEDED)


class Layout:
    """Where one log has the fields of an outcome."""

    def __init__(self, header: Sequence[str], wanted: Columns, file_name: str) -> None:
        """Raise TableError if the header leaves anything in doubt."""
        self._names = names = list(map(bare_name, header))
        found = {field: name for field in FIELDS if (name := wanted.name_of(field, names))}
        if missing := [wanted.given[field] for field in wanted.given if field not in found]:
            raise TableError(f"it has no column {missing[0]}")
        if twice := [name for name in found.values() if names.count(name) > 1]:
            raise TableError(f"two columns named {header[names.index(twice[0])]}: remove one")
        self._places = {field: names.index(name) for field, name in found.items()}
        self._keys = {
            field: column.partition(":")[2]
            for field, column in wanted.given.items()
            if found[field] != bare_name(column)
        }
        """The key of each field that is one of a column's key-values."""
        if found["user_id"] == _KEY_VALUES:
            self._keys.setdefault("user_id", _USER_KEY)
        self._key_values = None if "user_id" in wanted.given else self._place([_KEY_VALUES])
        self._date = None if found["timestamp"] in _DATE_NAMES else self._place(_DATE_NAMES)
        self._flags = {
            kind: place
            for kind, flag_names in _FLAG_NAMES.items()
            if "kind" not in found and (place := self._place(flag_names)) is not None
        }
        self._time_format = wanted.time_format
        self._has_key_part = found.get("outcome_id") == _KEY_PART
        self._is_from_google = self._place(_GOOGLE_NAMES) is not None
        self._kind = wanted.kind or ("impression" if self._flags else _kind_in(file_name))
        if "kind" not in found and self._place(_COUNT_NAMES) is not None:
            raise TableError("it has sums of impressions: export a log with a row for each one")
        if "kind" not in found and not self._kind:
            raise TableError("neither a column `kind` nor its name says what it holds: add --kind")

    def outcomes(self, cells: Sequence[str]) -> Iterator[dict[str, str]]:
        """Yield the fields of a row's outcomes. An empty row or a repeated header has none."""
        if not any(map(str.strip, cells)):
            return
        if any(map(str.strip, cells[len(self._names) :])):
            raise RejectedError("bad_field", TOO_MANY_CELLS)
        cells = [*cells, *[""] * (len(self._names) - len(cells))]
        fields = {field: _filled(cells[place]) for field, place in self._places.items()}
        if _is_header(fields["timestamp"], self._names[self._places["timestamp"]]):
            return
        for field, key in self._keys.items():
            fields[field] = _value_of(key, fields[field])
        if self._key_values is not None:
            fields["user_id"] = _value_of(_USER_KEY, cells[self._key_values]) or fields["user_id"]
        for field in ("user_id", "item_id", "outcome_id"):
            check_id(field, cell := fields.get(field, ""))
            fields[field] = "" if cell == "0" and self._is_from_google else cell
        if self._date is not None and re.match(r"\d\d?:", fields["timestamp"]):
            fields["timestamp"] = f"{cells[self._date].strip()} {fields['timestamp']}"
        fields["timestamp"] = _plain_time(fields["timestamp"], self._time_format)
        if self._has_key_part and fields["outcome_id"]:
            fields["outcome_id"] += f"@{fields['timestamp']}"
        fields["value"] = _plain_number(fields.get("value", ""))
        kind = fields.get("kind") or self._kind or ""
        kinds = [_KIND_OF_WORD.get(bare_name(kind), kind), *self._flagged(cells)]
        for each in kinds:  # The value is that of the last thing that happened.
            yield fields | {"kind": each} | ({} if each == kinds[-1] else {"value": ""})

    def _place(self, names: Sequence[str]) -> int | None:
        return next((self._names.index(name) for name in names if name in self._names), None)

    def _flagged(self, cells: Sequence[str]) -> Iterator[Kind]:
        """Yield the kinds that a row of an impression says have followed it."""
        for kind, place in self._flags.items():
            if (is_set := _FLAGS.get(cells[place].strip().lower().removesuffix(".0"))) is None:
                raise RejectedError("bad_field", f"{self._names[place]} should be 1 or 0")
            if is_set:
                yield kind


def _filled(cell: str) -> str:
    """Return a cell without spaces around it, or an empty string if it stands for nothing."""
    return "" if (cell := cell.strip()) in _NULLS else cell


def _is_header(time_cell: str, name: str) -> bool:
    """Tell whether a row is the header again, as in logs that were joined."""
    return not time_cell[:1].isdigit() and bare_name(time_cell) == name


def _kind_in(file_name: str) -> Kind | None:
    """Return the kind that a name like NetworkClicks_1_20260401_21.gz tells, if it tells one."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[ァ-ー]+|[一-鿿]+", Path(file_name).name)
    kinds = {_KIND_OF_WORD[word] for word in map(str.lower, words) if word in _KIND_OF_WORD}
    # Ad Manager's "conversions" of videos and rich media are plays and pauses.
    is_other = {"Video", "Rich", "Active"} & set(words)
    return kinds.pop() if len(kinds) == 1 and not is_other else None


def _value_of(key: str, key_values: str) -> str:
    """Return a key's value in a cell like `a=1;b=2`, or an empty string."""
    pairs = (pair.partition("=") for pair in key_values.split(";"))
    return next((value.strip() for name, _, value in pairs if name.strip() == key), "")


def _plain_time(cell: str, time_format: str | None) -> str:
    """Rewrite a time as an event would have it. Google's two forms need no `time_format`."""
    if time_format and cell:
        try:
            return datetime.strptime(cell, time_format).isoformat()  # noqa: DTZ007
        except ValueError:
            raise RejectedError("bad_time", "the time does not fit --time-format") from None
    if _YEAR_LAST.match(cell):
        advice = "give `outcomes send` a --time-format, such as '%d/%m/%Y %H:%M:%S'"
        raise RejectedError("bad_time", f"the time does not begin with the year: {advice}")
    if _MICROSECONDS.fullmatch(cell):
        return f"{cell[:-6]}.{cell[-6:]}"
    return _AD_MANAGER_TIME.sub(r"\1 ", cell)


def _plain_number(cell: str) -> str:
    """Rewrite 12,80 and $1,280.00 as plain numbers. 1,280 may be either, and is left."""
    number = re.sub(r"[$€£¥円\s']", "", normalize("NFKC", cell))
    is_yen = any(sign in cell for sign in "¥￥円")  # They have no decimals.
    if is_yen or _GROUPED_DIGITS.fullmatch(number):
        return number.replace(",", "")
    return number.replace(".", "").replace(",", ".") if _DECIMAL_COMMA.fullmatch(number) else number
