"""The cost of a catalog of 100,000 items: python -m benchmarks.matching [ITEMS]"""

import sys
import time
from dataclasses import replace
from statistics import mean, quantiles
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from benchmarks.made_up import Words
from clustering.interests.interest import Interest, Keyword
from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.model.loading import load_model
from streams.records.results import DayInterests
from streams.settings import load_settings
from streams.stages.pipeline import Pipeline
from streams.stages.recommend import recommend


def item(words, number):
    keywords = [*words.draw(3), " ".join(words.draw(2))]
    title, description = (" ".join(words.draw(count)) for count in (4, 10))
    return Item(id=f"c{number}", title=title, description=description, keywords=keywords)


def profile(words, analyser, model):
    """Eight interests of ten keywords and some sixty words."""

    def interest(number):
        keys = [key for found in analyser.word_keys(", ".join(words.draw(70))) for key in found]
        weights = {key: round(0.85**rank, 3) for rank, key in enumerate(keys[:60])}
        (latent,) = model.latents([", ".join(keys[:10])]).values()
        return Interest(
            label=f"interest {number}",
            weight=1 / 8,
            keywords=[Keyword(term=key, weight=weights[key], stems=key) for key in keys[:10]],
            vector=model.interest_vectors(latent[None])[0].tolist(),
            words={key: weight / 1.9 for key, weight in weights.items()},
        )

    interests = list(map(interest, range(8)))
    return DayInterests(
        user_id="u", day="2026-04-01", revision=50, pages=50, newest=None, interests=interests
    )


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def indexed(pipeline, items):
    """The pipeline with these items, and the seconds that indexing them took."""
    pipeline = replace(pipeline, catalog=Catalog(items))
    return pipeline, timed(lambda: pipeline.matcher)[1]


def main(size, folder):
    words = Words()
    items = [item(words, number) for number in range(size)]
    shipped, by_words = (
        Pipeline.load(load_settings(None, [f"data_dir={folder}", f"meaning.model={model}"]))
        for model in ("", "none")
    )
    model = load_model(shipped.settings.meaning)
    profiles = [profile(words, shipped.reader.analyser, model) for _ in range(200)]

    by_words, plain = indexed(by_words, items)
    shipped, first = indexed(shipped, items)
    shipped, again = indexed(shipped, [item(words, 0), *items[1:]])
    print(f"{size:,} items are indexed in {first:.0f} s, or in {plain:.0f} s by words alone")
    print(f"After a change to one, it takes {again:.0f} s: {again / first:.1%} of that")

    times = [
        [timed(recommend, p, each)[1] * 1000 for p in (shipped, by_words)] for each in profiles
    ]
    both, alone = zip(*times, strict=True)
    print(
        f"A profile takes {mean(both):.1f} ms ({quantiles(both, n=20)[-1]:.1f} at the 95th "
        f"percentile): {mean(both) / mean(alone):.1f} times the {mean(alone):.1f} ms by words alone"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as data_dir, threadpool_limits(1):  # As in the pool
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000, data_dir)
