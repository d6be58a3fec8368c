"""Cuts the languages that put spaces between words.

An English word gets its kind from lists and from the word before it, and a Russian one from a
dictionary. In any other language, every rare word is taken for a noun.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from unicodedata import normalize

import regex
import Stemmer

from clustering.text.languages import russian, unspaced
from clustering.text.languages.words import BREAK, Word, WordKind, as_kind
from clustering.text.memo import CACHED_WORDS, Memo
from clustering.text.rarity import rarity
from clustering.text.word_lists import word_list

# The words of so many languages are cached at a time.
_CACHED_LANGUAGES = 4
# An English word that is no rarer than this is vague.
_VAGUE_RARITY = 130
# Without a list of its grammar, a language's words up to this rarity are taken for grammar.
_GRAMMAR_RARITY = 150
# A sentence's first word has a capital anyway, so it must be rarer than this to be a name.
_OPENING_NAME_RARITY = 200

# The first group is the gap before a token, and the second is the token.
_TOKEN = regex.compile(
    r"( |(?<=\w)-(?=\w))?"  # A space, or a hyphen inside a word
    r"((?:\p{Lu}\.){2,}"  # U.S.
    r"|\d+(?:[.,:/]\d+)+|\d+ ?%"  # 3.5, 12:30, 5 %
    r"|[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['&]\p{L}+)*(?:\+\+|(?<=[CF])#)?"  # don't, AT&T, C++, C#
    r"|\S)"  # Any other sign stands alone.
)
# A term is a letter with something after it, or a digit and a capital: "3D", but not "3rd".
_MAY_BE_A_TERM = regex.compile(r"\p{L}.+|\d\p{Lu}\p{L}*")
# A model's number has up to four digits, and is no year.
_MODEL_NUMBER = regex.compile(r"(?!19\d\d|20\d\d)[1-9]\d{0,3}")
_LATIN_ACCENT = regex.compile(r"(?<=[a-z])\p{M}+")
_PLURAL = regex.compile(r"(?<=x|ch|sh|ss)es$|(?<=..)s$")
_CYRILLIC = regex.compile(r"\p{Cyrillic}")

_GRAMMAR = frozenset(word_list("grammar-en"))
_VAGUE = frozenset(word_list("vague-en"))
# These link two terms into a phrase: "shoes for trails".
_LINKS = frozenset("of for in with and on at from".split())
_POSSESSIVE = Word("'s", "'s", WordKind.LINK)
_ARTICLES = frozenset(["the", "a", "an"])
# The English article and four Russian words. Any other single letter is no word.
_ONE_LETTER_WORDS = frozenset("aвсои")
# After a hyphen, these end a noun: "pin-up", "add-on".
_PARTICLES = frozenset("up in on out off down".split())
# What looks like a noun is a verb after one of these: "they book", "can paddle".
_BEFORE_VERBS = frozenset(
    "i we you he she they it who will would can could should may might must not don't didn't "
    "doesn't won't can't".split()
)
_stemmer = Stemmer.Stemmer("english")


class _Token(NamedTuple):
    """A piece of a sentence, and the word that it would be without its neighbours."""

    word: Word
    text: str
    is_plain: bool
    """Whether it is an ordinary word or sign, on which `_in_context` need not be tried."""


_BREAK = _Token(BREAK, "", is_plain=True)


def words(sentence: str, language: str = "en") -> list[Word]:
    """Return the words of a sentence. "en" stands for Russian too, which its script tells."""
    result: list[Word] = []
    previous = BREAK
    noun, action = WordKind.NOUN, WordKind.ACTION  # An enum is slow to give its members.
    # The sentence is cut before each space, except in "5 %". These chunks recur, so are cached.
    chunks = sentence.replace(" ", "\n ").replace("\n %", " %").split("\n")
    for word, text, is_plain in chain.from_iterable(map(_cache(language).__getitem__, chunks)):
        if previous.key in _BEFORE_VERBS and word.kind is noun and text.islower():
            word = as_kind(word, WordKind.VERB)
        elif is_plain:
            result.append(previous := word)
            continue
        else:
            word = _in_context(word, text, previous, len(result), sentence)
        # A Russian verb is a term, but never part of a compound.
        result += (BREAK, word, BREAK) if word.kind is action else (word,)
        previous = word
        if text.endswith("'s"):
            result.append(previous := _POSSESSIVE)
    return result


def bases(text: str, language: str = "en") -> list[str]:
    """Return the `base` of each of a text's words, without loading the lists of rarities."""
    tokens = (token.lower() for _, token in _TOKEN.findall(text))
    is_russian = language == "en" and not text.isascii()
    return [russian.lemma(t) if is_russian and _CYRILLIC.match(t) else singular(t) for t in tokens]


def singular(word: str) -> str:
    """Return an English word in the singular, and without accents, which writers often omit."""
    if not word.isascii():
        word = _LATIN_ACCENT.sub("", normalize("NFD", word))
    if not word.endswith("s") or word.endswith("ss"):
        return word
    return word[:-3] + "y" if word.endswith("ies") else _PLURAL.sub("", word)


def _in_context(word: Word, text: str, previous: Word, words_before: int, sentence: str) -> Word:
    """Return the word with the kind that its neighbours give it."""
    is_model_number = word.gap and _MODEL_NUMBER.fullmatch(text)
    if is_model_number and _takes_a_number(previous, is_first=words_before <= 1):
        return as_kind(word, WordKind.SUFFIX)
    if word.gap == "-" and previous.kind < WordKind.LINK and text in _PARTICLES:
        return as_kind(word, WordKind.SUFFIX)
    if text == "March" and any(map(str.isdigit, sentence)):  # It is the month.
        return as_kind(word, WordKind.OTHER)
    return word


def _takes_a_number(word: Word, *, is_first: bool) -> bool:
    """Tell whether a word is a name that a number may end: "iPhone 15", but not "scored 15"."""
    if word.kind is not WordKind.NOUN or word.spelling.islower() or not word.spelling.isascii():
        return False
    return not (is_first and word.spelling.istitle()) or word.rarity > _OPENING_NAME_RARITY


@lru_cache(maxsize=_CACHED_LANGUAGES)
def _cache(language: str) -> Memo[str, list[_Token]]:
    """Return a dictionary that has the tokens of any chunk in this language."""
    return Memo(lambda chunk: list(_tokens(chunk, language)))


def _tokens(chunk: str, language: str) -> Iterator[_Token]:
    """Yield the tokens of a chunk, which is a space and all up to the next one."""
    for gap, text in _TOKEN.findall(chunk):
        if unspaced.is_unspaced(text):
            # Nothing tells these words' parts of speech, so a compound could be a whole clause.
            for piece in unspaced.cut(text):
                yield from (_BREAK, _token("", piece, language), _BREAK)
        else:
            yield _token(gap, text, language)


def _token(gap: str, text: str, language: str) -> _Token:
    word = _word(text.removesuffix("'s"), gap, language)
    is_sign = len(text) == 1 and not text.isalnum()
    is_special = text == "March" or gap == "-" or word.kind is WordKind.ACTION
    return _Token(word, text, is_plain=is_sign or (text.isalpha() and not is_special))


@lru_cache(maxsize=CACHED_WORDS)
def _word(spelling: str, gap: str, language: str) -> Word:
    """Return the word for a spelling, as it would be without its neighbours."""
    lower = spelling.lower()
    if len(spelling) == 1 and lower not in _ONE_LETTER_WORDS:  # It needs no dictionary.
        return Word(lower, spelling, WordKind.OTHER, gap=gap)
    if language == "en" and _CYRILLIC.match(spelling):
        return russian.word(spelling, gap)
    # English stems serve in every language, so that a name has one key wherever it stands.
    key, word_rarity = _stemmer.stemWord(lower), rarity(lower, language)
    if language == "en":
        kind = _english_kind(spelling, key, word_rarity)
    else:
        is_term = word_rarity > _GRAMMAR_RARITY and _MAY_BE_A_TERM.fullmatch(spelling)
        kind = WordKind.NOUN if is_term else WordKind.OTHER
    return Word(key, spelling, kind, word_rarity, gap, base=singular(lower))


def _english_kind(spelling: str, stem: str, word_rarity: int) -> WordKind:
    """Return the kind of an English word. Whatever no list or ending rules out is a noun."""
    if (lower := spelling.lower()) in _LINKS:
        return WordKind.LINK
    if lower in _ARTICLES:
        return WordKind.MODIFIER
    if lower in _GRAMMAR or not _MAY_BE_A_TERM.fullmatch(spelling):
        return WordKind.OTHER
    if word_rarity <= _VAGUE_RARITY or lower in _VAGUE:
        return WordKind.VAGUE
    # The stemmer takes the ending off "quickly" and "arrested", but not off "family".
    is_inflected = spelling.endswith(("ed", "ly")) and not stem.endswith(("ed", "li", "ly"))
    return WordKind.VERB if is_inflected else WordKind.NOUN
