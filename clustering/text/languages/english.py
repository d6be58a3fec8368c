"""English, by word lists and stems. Other languages with spaces get the same plain split."""

from functools import lru_cache

import regex
import Stemmer

from clustering.text.languages.words import Kind, Word, word_list
from clustering.text.rarity import rarity

_VAGUE_RARITY = 1.3
_TOKEN = regex.compile(
    r"( |(?<=\w)-(?=\w))?"
    r"((?:\p{Lu}\.){2,}|[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['&]\p{L}+)*(?:\+\+|(?<=[CF])#)?|\S)"
)
_NAME = regex.compile(r"\p{L}.+|\d\p{Lu}\p{L}*")  # Two characters or more; 3D but not 3rd
_stemmer = Stemmer.Stemmer("english")
_GRAMMAR = frozenset(word_list("grammar-en"))
_VAGUE = frozenset(word_list("vague-en"))


def words(sentence: str) -> list[Word]:
    found = []
    for gap, token in _TOKEN.findall(sentence):
        if token.endswith("'s"):
            found += [_word(token[:-2], gap), Word("'s", "'s", Kind.OTHER)]
        else:
            found.append(_word(token, gap))
    return found


@lru_cache(maxsize=100_000)
def _word(spelling: str, gap: str) -> Word:
    lower = spelling.lower()
    key = _stemmer.stemWord(lower)
    if lower in _GRAMMAR or not _NAME.fullmatch(spelling):
        return Word(key, spelling, Kind.OTHER, gap=gap)
    rare = rarity(lower, "en")
    kind = Kind.NOUN
    if rare <= _VAGUE_RARITY or lower in _VAGUE:
        kind = Kind.VAGUE
    elif spelling.endswith(("ed", "ly")) and not key.endswith(("ed", "li", "ly")):
        kind = Kind.VERB  # The stemmer took the ending off: "quickly", but not "family".
    return Word(key, spelling, kind, rare, gap)
