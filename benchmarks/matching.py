"""The time to match one profile with a catalog of 100,000 items: python -m benchmarks.matching"""

import time
from dataclasses import replace
from statistics import mean, quantiles

from benchmarks.made_up import Words
from clustering.interests.interest import Interest, Keyword
from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.stages.day import DayInterests
from streams.stages.recommend import recommend
from tests.support import pipeline


def catalog(words, size):
    def item(number):
        keywords = ",".join([*words.draw(3), " ".join(words.draw(2))])
        title, description = (" ".join(words.draw(count)) for count in (4, 10))
        return Item(id=f"c{number}", title=title, description=description, keywords=keywords)

    return [item(number) for number in range(size)]


def profile(words, analyser):
    """Eight interests of ten keywords."""

    def keywords():
        keys = [key for found in analyser.word_keys(", ".join(words.draw(14))) for key in found]
        return [
            Keyword(term=key, weight=round(0.85**rank, 3), stems=key)
            for rank, key in enumerate(keys[:10])
        ]

    interests = [
        Interest(label=f"interest {number}", weight=1 / 8, keywords=keywords())
        for number in range(8)
    ]
    return DayInterests(user_id="u", day="2026-04-01", revision=50, interests=interests)


if __name__ == "__main__":
    words, means = Words(), {}
    for size in (1000, 100_000):
        using = replace(pipeline(), catalog=Catalog(catalog(words, size)))
        start = time.process_time()
        profiles = [profile(words, using.reader.analyser) for _ in range(300)]
        recommend(using, profiles[0])
        built, times, items = time.process_time() - start, [], []
        for each in profiles:
            start = time.process_time()
            items.append(len(recommend(using, each).items))
            times.append((time.process_time() - start) * 1000)
        means[size] = mean(times)
        print(
            f"{size:7,} items: indexed in {built:.0f} s; {mean(times):.1f} ms a profile "
            f"({quantiles(times, n=20)[-1]:.1f} at the 95th percentile), {mean(items):.0f} items"
        )
    print(f"100 times the items take {means[100_000] / means[1000]:.1f} times as long")
