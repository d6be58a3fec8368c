"""Takes the terms of sale, which all goods share, from a product or a listing."""

import re

import re2

from clustering.html.kinds.page_kind import PageKind
from clustering.text.word_lists import any_of

_WORDS = any_of("sales-words", "clustering.html")
_TERMS = any_of("terms-of-sale", "clustering.html")

PRICE = re.compile(r"[$€£¥￥₩₽] ?\d|\d ?(?:[€円元원₽]|руб)")
_SALES_WORD = re.compile(rf"(?i)(?<!\w)(?:{_WORDS})(?!\w)")
_TERM_OF_SALE = re2.compile(f"(?i){_TERMS}")
_EITHER = re2.compile(f"(?im){_WORDS}|{_TERMS}")
_AFTER_A_SENTENCE = re.compile(r"(?<=。)|(?<=[a-zа-я가-힣][.!] )")
_FIRST_CJK_CHAR = "\u3000"
# An offer has a price and several terms of sale, in short lines near its start.
_MAX_OFFER_CHARS = 60
_MIN_OFFER_LINES = 3
_MAX_LINES_LOOKED_AT = 200


def is_shop_page(kind: PageKind, text: str) -> bool:
    """Tell whether a page offers something, going by its kind or else by its text."""
    return kind in ("product", "listing") or is_an_offer(text)


def is_an_offer(text: str) -> bool:
    """Tell whether the text has a price and terms in short lines, and not in sentences."""
    lines = text.split("\n", _MAX_LINES_LOOKED_AT)
    short = [line for line in lines if len(line) <= _MAX_OFFER_CHARS]
    if not PRICE.search("\n".join(line for line in short if not line.endswith(("。", ".")))):
        return False
    return sum(bool(_EITHER.search(line)) for line in short) >= _MIN_OFFER_LINES


def without_sales_words(headline: str, *, is_shop: bool) -> str:
    """Return the headline with … for words such as "sale", if the page is a shop's.

    In a script without spaces, such a word goes on any page if it stands alone.
    """
    if not is_shop and headline.isascii():
        return headline
    return _SALES_WORD.sub(
        lambda word: "…" if is_shop or max(word[0]) >= _FIRST_CJK_CHAR else word[0], headline
    )


def without_terms_of_sale(text: str) -> str:
    """Return the text without its sentences on terms of sale, and with … for sales words."""
    return "\n".join(_on_goods(line) if _EITHER.search(line) else line for line in text.split("\n"))


def _on_goods(line: str) -> str:
    """Return the line without its sentences on terms of sale, and with … for sales words."""
    sentences = _AFTER_A_SENTENCE.split(line)
    bare = (_SALES_WORD.sub("…", sentence) for sentence in sentences)
    return "".join(
        rest
        for sentence, rest in zip(sentences, bare, strict=True)
        # An entry of a listing is no sentence, and keeps its name beside "free shipping".
        if not _TERM_OF_SALE.search(sentence if sentence.endswith(("。", ".", ". ")) else rest)
    )
