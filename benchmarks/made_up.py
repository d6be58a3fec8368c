"""Seeded words, pages and catalogs in any amount."""

import json
import random
import tomllib
from html import escape
from itertools import accumulate

import regex
from wordfreq import top_n_list

from tests.support import ROOT


class Words:
    """English words, the common ones more often, as in real text."""

    def __init__(self, seed=0, size=30_000):
        self.rng = random.Random(seed)
        self.words = [word for word in top_n_list("en", size + 300)[300:] if word.isalpha()]
        self._weights = list(accumulate(1 / (rank + 30) for rank in range(len(self.words))))

    def draw(self, count):
        return list(dict.fromkeys(self.rng.choices(self.words, cum_weights=self._weights, k=count)))


def japanese_events(count, pages_a_day=50):
    """Different pages of about 1,200 characters, each in 20 kB of menu and script.

    They are the demo's sentences, with their nouns replaced from a large vocabulary, so
    that the caches of words see about as many new ones as they would on the real web.
    """
    rng = random.Random(0)
    pages = tomllib.loads((ROOT / "streams/demo/pages-ja.toml").read_text(encoding="utf-8"))
    sentences = [
        s + "。" for p in pages.values() for s in p["text"].replace("\n", "").split("。")[:-1]
    ]
    noun = regex.compile(r"[\p{Katakana}ー]{2,}|\p{Han}{2}")
    nouns = [word for word in top_n_list("ja", 40_000) if noun.fullmatch(word)]
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(nouns))))

    def varied(text):
        return noun.sub(lambda _: rng.choices(nouns, cum_weights=weights)[0], text)

    return _events(count, pages_a_day, rng, pages, sentences, varied)


def english_events(count, pages_a_day=50):
    """Made like the Japanese ones, with every long word replaced."""
    words = Words()
    pages = tomllib.loads((ROOT / "streams/demo/pages-en.toml").read_text(encoding="utf-8"))
    sentences = [
        s + "." for p in pages.values() for s in " ".join(p["text"].split()).split(".")[:-1]
    ]

    def varied(text):
        return regex.sub(r"\b[a-z]{6,}", lambda _: words.draw(1)[0], text)

    return _events(count, pages_a_day, words.rng, pages, sentences, varied)


def _events(count, pages_a_day, rng, pages, sentences, varied):
    titles = [page["title"] for page in pages.values()]
    script = "".join(f"window.option{n} = {n};" for n in range(350))
    for n in range(count):
        menu = "".join(f'<li><a href="/{k}">{escape(t)}</a></li>' for k, t in enumerate(titles * 2))
        text = "".join(f"<p>{escape(varied(each))}</p>" for each in rng.sample(sentences, 30))
        title = escape(varied(rng.choice(titles)))
        html = (
            f"<!doctype html><html><head><title>{title}</title><script>{script}</script></head>"
            f"<body><nav><ul>{menu}</ul></nav><article><h1>{title}</h1>{text}</article>"
            "<footer>運営会社</footer></body></html>"
        )
        yield {
            "user_id": f"u{n // pages_a_day}",
            "event_id": f"e{n}",
            "timestamp": "2026-04-01T12:00:00+09:00",
            "url": f"https://news.example/{n}",
            "html": html,
        }


def write(path, events):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(each, ensure_ascii=False) + "\n" for each in events)
    return path


def worded_events(language, count, pages_a_day=50):
    """Pages of 300 words of any language, on subjects that a user comes back to."""
    rng, words = random.Random(1), top_n_list(language, 30_000)
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
    subjects = [rng.sample(words[2000:], 12) for _ in range(1000)]
    space, stop = ("", "。") if language in ("ja", "zh") else (" ", ".")

    def sentence(subject):
        drawn = rng.choices(words, cum_weights=weights, k=10) + rng.sample(subject, 2)
        return space.join(rng.sample(drawn, 12)) + stop

    for n in range(count):
        subject = subjects[(n // pages_a_day * 7 + rng.randrange(pages_a_day // 4 + 1)) % 1000]
        text = "".join(f"<p>{escape(sentence(subject))}</p>" for _ in range(25))
        yield {
            "user_id": f"u{n // pages_a_day}",
            "timestamp": 1775001600 + n % pages_a_day,
            "url": f"https://news.example/{n}",
            "title": (title := " ".join(rng.sample(subject, 4))),
            "html": f"<title>{escape(title)}</title><article>{text}</article>",
        }
