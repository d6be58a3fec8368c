"""Japanese, by janome and its IPADIC parts of speech."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import cast

import regex
from janome.tokenizer import Token, Tokenizer

from clustering.text.languages import english
from clustering.text.languages.words import Kind, Word, word_list
from clustering.text.rarity import MAX_RARITY, rarity

SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")

_LETTERS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}][\p{L}・]*")
_FRAGMENT = regex.compile(r"\p{Hiragana}{1,2}|\p{Katakana}")
_KATAKANA = regex.compile(r"\p{Katakana}")
_LONG_VOWEL = regex.compile(r"(?<=[\p{Katakana}ー]{3})ー$")
_MODEL_COUNTERS = frozenset("形系型世号")
_SPACE = Word("", " ", Kind.OTHER)
_VAGUE = frozenset(word_list("vague-ja"))
_GRAMMAR = frozenset(word_list("grammar-ja"))
# The first prefix of the part of speech that fits decides.
_KINDS = {
    "名詞,一般": Kind.NOUN,
    "名詞,固有名詞,人名": Kind.PERSON,
    "名詞,固有名詞": Kind.NOUN,
    "名詞,サ変接続": Kind.NOUN,
    "名詞,形容動詞語幹": Kind.VAGUE,
    "名詞,ナイ形容詞語幹": Kind.VAGUE,
    "名詞,接尾,一般": Kind.SUFFIX,
    "名詞,接尾,地域": Kind.SUFFIX,
    "名詞,接尾,サ変接続": Kind.SUFFIX,
    "接頭詞,名詞接続": Kind.PREFIX,
}


def words(sentence: str) -> list[Word]:
    """Words in another script are read as in English text, so iPhone is one term in both."""
    found: list[Word] = []
    for native, tokens in groupby(_tokens(sentence), lambda t: bool(SCRIPT.search(t.surface))):
        if not native:
            stretch = "".join(token.surface for token in tokens)
            # Between Japanese words a space ends a compound, as a comma does.
            found += [_SPACE] * stretch.startswith(" ")
            found += english.words(stretch)
            found += [_SPACE] * stretch.endswith(" ")
            continue
        for token in tokens:
            _append(found, token)
    return found


def _append(found: list[Word], token: Token) -> None:
    """Add a word, or let it change the words before it."""
    word = _word(token.surface, token.part_of_speech)
    last = found[-1] if found else _SPACE
    if token.surface in _MODEL_COUNTERS and last.spelling.isdecimal():
        model = found.pop().spelling + token.surface  # 3000形, 5世
        word = Word(model, model, Kind.VAGUE, MAX_RARITY, tagged=True)
    elif token.base_form in ("する", "できる") and last.kind is Kind.NOUN:
        found[-1] = last._replace(kind=Kind.VERB)
    elif last.spelling == "・" and found[1:] and all(map(_is_foreign_name, (found[-2], word))):
        word = word._replace(gap=found.pop().spelling)  # コナン・ドイル
    found.append(word)


def _is_foreign_name(word: Word) -> bool:
    return word.kind is Kind.PERSON and bool(_KATAKANA.match(word.spelling))


def _tokens(sentence: str) -> Iterator[Token]:
    return cast("Iterator[Token]", _tokenizer().tokenize(sentence))


@cache
def _tokenizer() -> Tokenizer:
    return Tokenizer()


@lru_cache(maxsize=100_000)
def _word(surface: str, part_of_speech: str) -> Word:
    key = _LONG_VOWEL.sub("", surface.lower())  # サーバー is サーバ
    kind = next((k for name, k in _KINDS.items() if part_of_speech.startswith(name)), Kind.OTHER)
    if not _LETTERS.fullmatch(surface) or surface in _GRAMMAR:
        kind = Kind.OTHER
    elif kind in (Kind.NOUN, Kind.PERSON) and (surface in _VAGUE or _FRAGMENT.fullmatch(surface)):
        kind = Kind.VAGUE
    return Word(key, surface, kind, min(rarity(surface, "ja"), rarity(key, "ja")), tagged=True)
