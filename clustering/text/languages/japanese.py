"""Cuts Japanese into words with MeCab or janome, which both give IPADIC's parts of speech."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, Literal

import fugashi
import ipadic
import regex

from clustering.text.languages.kana_names import HIRAGANA, with_names
from clustering.text.languages.mixed import foreign_words
from clustering.text.languages.words import BREAK, SPACE, Word, WordKind, as_kind
from clustering.text.memo import CACHED_WORDS, Memo
from clustering.text.rarity import MAX_RARITY, rarity
from clustering.text.scripts import KATAKANA
from clustering.text.word_lists import word_list

Tagger = Literal["janome", "mecab"]

# The ー that ends a long word in katakana, which writers add or leave out: サーバー, サーバ
LONG_VOWEL = re.compile(f"ー(?<=[{KATAKANA}]{{4}})")
_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_LETTERS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}][\p{L}・]*")
# A token in another script that has none of these is mere punctuation.
_FOREIGN = regex.compile(r"[\p{L}\p{N} +#&'.:/%-]")
# One or two kana say too little to be a term by themselves.
_FRAGMENT = regex.compile(r"\p{Hiragana}{1,2}|\p{Katakana}")
_KATAKANA = regex.compile(r"\p{Katakana}")
# Half of a clipped word such as イヤホン
_CLIPPED = regex.compile(r"\p{Katakana}[\p{Katakana}ー]")
# With a number before them, these name a model: 3000形, 5世.
_MODEL_COUNTERS = frozenset("形系型世号")
# The forms of する and できる, which make a verb of the noun before them
_SURU = frozenset("し さ す せ する すれ しろ せよ しよ でき できる できれ".split())
_VAGUE = frozenset(word_list("vague-ja"))
_GRAMMAR = frozenset(word_list("grammar-ja"))
# The first prefix of the part of speech that fits decides.
_KINDS = {
    "名詞,一般": WordKind.NOUN,
    "名詞,固有名詞,人名": WordKind.PERSON,
    "名詞,固有名詞": WordKind.NOUN,
    "名詞,サ変接続": WordKind.NOUN,
    "名詞,形容動詞語幹": WordKind.VAGUE,
    "名詞,ナイ形容詞語幹": WordKind.VAGUE,
    "名詞,接尾,一般": WordKind.SUFFIX,
    "名詞,接尾,地域": WordKind.SUFFIX,
    "名詞,接尾,サ変接続": WordKind.SUFFIX,
    "接頭詞,名詞接続": WordKind.PREFIX,
    "形容詞,自立": WordKind.MODIFIER,
}
# MeCab gives a part of speech by its number, and janome by its name.
_MECAB_NAMES = {
    "10": "形容詞,自立",
    "30": "接頭詞,名詞接続",
    "31": "動詞,自立",
    "36": "名詞,サ変接続",
    "37": "名詞,ナイ形容詞語幹",
    "38": "名詞,一般",
    "40": "名詞,形容動詞語幹",
    **dict.fromkeys(["41", "45", "46", "47"], "名詞,固有名詞"),
    **dict.fromkeys(["42", "43", "44"], "名詞,固有名詞,人名"),
    "50": "名詞,接尾,サ変接続",
    "51": "名詞,接尾,一般",
    "53": "名詞,接尾,助数詞",
    "56": "名詞,接尾,地域",
}
# The line that a tagger gives after a sentence's last token
_END_OF_SENTENCE = "."
# A noun of one or two hiragana that is at least this rare seldom stands alone.
_ODD_FRAGMENT_RARITY = 260

# How a token acts on the words around it:
#   foreign       It is in another script. A stretch of such tokens is read as English.
#   counter       The number before it is a count, and no model's number.
#   makes_verb    The noun before it is a verb.
#   foreign_name  A dot joins it to the name before it.
#   clipped       It has two katakana, and joins two more before it.
#   odd           It may be a shred of a name in hiragana, which `kana_names` mends.
#   end           The sentence is over.
_Effect = Literal["foreign", "counter", "makes_verb", "foreign_name", "clipped", "odd", "end"]


@dataclass(slots=True, eq=False)
class _Morpheme(Word):
    """A word as the tagger cut it, before it is joined with its neighbours."""

    effect: _Effect | None = None


def words(sentences: Iterable[str], tagger: Tagger) -> Iterator[list[Word]]:
    """Yield the words of each sentence.

    All sentences are tagged first, while the dictionary is in the processor's cache.
    """
    lines = "\n".join(map(_tagger(tagger), sentences)).split("\n")
    result: list[Word] = []
    odd_places: list[int] = []
    foreign = ""
    for token in list(map(_tokens.__getitem__, lines)):
        if (effect := token.effect) is None and not foreign:
            result.append(token)
        elif effect == "foreign":
            foreign += token.spelling
        else:
            if foreign:
                result += foreign_words(foreign, counted=effect == "counter")
                foreign = ""
            if effect == "end":
                yield with_names(result, odd_places) if odd_places else result
                result, odd_places = [], []
            elif effect == "odd":
                odd_places.append(len(result))
                result.append(token)
            else:
                _append(result, token)


@lru_cache(maxsize=CACHED_WORDS)
def last_part_of_speech(text: str) -> str:
    """Return IPADIC's name for the part of speech of a text's last word, if it is a term's."""
    *lines, _ = _tagger("mecab")(text).split("\n")
    return _MECAB_NAMES.get(lines[-1].split("\t")[-1], "") if lines else ""


def _append(result: list[Word], token: _Morpheme) -> None:
    """Add a token to a sentence's words, and let it change or join the word before it."""
    word: Word = token
    last = result[-1] if result else BREAK
    if token.effect == "makes_verb" and last.kind is WordKind.NOUN:
        result[-1] = as_kind(last, WordKind.VERB)
    elif word.spelling in _MODEL_COUNTERS and last.spelling.isdecimal():
        model = result.pop().spelling + word.spelling  # 3000形, 5世
        word = Word(model, model, WordKind.VAGUE, MAX_RARITY, last.gap, tagged=True)
    elif token.effect == "foreign_name" and _ends_in_name_and_dot(result):
        word = replace(word, gap=result.pop().spelling)  # コナン・ドイル
    elif _CLIPPED.fullmatch(word.spelling) and _CLIPPED.fullmatch(last.spelling):
        # Two and two kana make one word, even if the dictionary has only its halves: イヤホン.
        whole = result.pop().spelling + word.spelling
        word = replace(_tokens[f"{whole}\t名詞,一般"], gap=last.gap)
    result.append(word)


def _ends_in_name_and_dot(words: list[Word]) -> bool:
    return len(words) > 1 and words[-1].spelling == "・" and _is_foreign_name(words[-2])


def _is_foreign_name(word: Word) -> bool:
    """Tell whether a word is a person's name in katakana."""
    return word.kind is WordKind.PERSON and bool(_KATAKANA.match(word.spelling))


def _token(line: str) -> _Morpheme:
    """Return the token for a tagger's line: its surface, a tab, and its part of speech."""
    if line == _END_OF_SENTENCE:
        return _Morpheme("", "", WordKind.END, effect="end")
    surface, part_of_speech = line.replace("\u3000", " ").split("\t")
    part_of_speech = _MECAB_NAMES.get(part_of_speech, part_of_speech)
    is_letters = _LETTERS.fullmatch(surface)
    if not is_letters and not _SCRIPT.search(surface):
        key, spelling = (surface, surface) if surface.strip() else (SPACE.key, SPACE.spelling)
        is_foreign = _FOREIGN.search(surface)
        return _Morpheme(key, spelling, WordKind.OTHER, effect="foreign" if is_foreign else None)
    key = surface.lower()
    if key.endswith("ー") and LONG_VOWEL.match(key, len(key) - 1):
        key = key[:-1]  # サーバー is サーバ
    kind = _kind(part_of_speech) if is_letters and surface not in _GRAMMAR else WordKind.OTHER
    if surface == "の":
        kind = WordKind.LINK
    elif kind <= WordKind.PERSON and (surface in _VAGUE or _FRAGMENT.fullmatch(surface)):
        kind = WordKind.VAGUE
    word_rarity = min(rarity(surface, "ja"), rarity(key, "ja"))
    token = _Morpheme(key, surface, kind, word_rarity, tagged=True)
    token.effect = _effect(token, part_of_speech)
    return token


def _effect(word: Word, part_of_speech: str) -> _Effect | None:
    """Return how a word acts on the words around it, if it does."""
    if word.spelling in _SURU and part_of_speech.startswith("動詞,自立"):
        return "makes_verb"
    if part_of_speech.startswith("名詞,接尾,助数詞") or word.spelling == "月":
        return "counter"
    if HIRAGANA.fullmatch(word.spelling) and _is_odd(word, part_of_speech):
        return "odd"
    if _is_foreign_name(word):
        return "foreign_name"
    return "clipped" if _CLIPPED.fullmatch(word.spelling) else None


def _is_odd(word: Word, part_of_speech: str) -> bool:
    """Tell whether a noun is in no list of words, or is a fragment that seldom stands alone."""
    if not part_of_speech.startswith(("名詞,一般", "名詞,固有名詞")):
        return False
    return word.rarity >= (_ODD_FRAGMENT_RARITY if len(word.spelling) <= 2 else MAX_RARITY)


@cache
def _kind(part_of_speech: str) -> WordKind:
    kinds = (kind for name, kind in _KINDS.items() if part_of_speech.startswith(name))
    return next(kinds, WordKind.OTHER)


@cache
def _tagger(name: Tagger) -> Callable[[str], str]:
    """Return a function that gives a line for each token of a sentence, and one for its end.

    MeCab passes over spaces, so each goes in as an ideographic one, which is a token.
    """
    if name == "mecab":
        # One string for a sentence is far cheaper than an object for each token.
        line = r'"%m\\t%h\\n"'
        formats = f'-O "" -F {line} -U {line} -E {_END_OF_SENTENCE}'
        mecab = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} {formats}")
        return lambda text: mecab.parse(text.replace(" ", "\u3000"))

    from janome.tokenizer import Tokenizer  # It is slow to load, and is not the default.

    janome: Any = Tokenizer()

    def tag(text: str) -> str:
        tokens = janome.tokenize(text.replace(" ", "\u3000"))
        return "".join(f"{t.surface}\t{t.part_of_speech}\n" for t in tokens) + _END_OF_SENTENCE

    return tag


_tokens = Memo(_token)
