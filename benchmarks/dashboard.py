"""Every page's time, with 10,000 users and 28 days: python -m benchmarks.dashboard [FOLDER]

Filling the database takes some minutes. In a FOLDER it is kept for the next run.
"""

import re
import sys
import time
from contextlib import closing
from datetime import timedelta
from itertools import accumulate, chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.made_up import Words
from clustering.interests.interest import Interest, Keyword
from clustering.meaning.taxonomy import Category, is_special, taxonomy
from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.records.results import RecommendedItem
from streams.results.database import ResultsDatabase
from tests.support import ICE, SHOES, day_of, results, yesterday
from tests.web import serving

USERS, DAYS, SUBJECTS, INTERESTS_A_DAY = 10_000, 28, 5000, 4


def fill(path):
    """Each user has twelve subjects, some far more popular than others, and reads four a day."""
    words = Words()
    rng, (sample,) = words.rng, results(day_of(*ICE, *SHOES, day=yesterday()))
    subjects = [rng.sample(words.words, 14) for _ in range(SUBJECTS)]
    ordinary = [id for id in taxonomy() if not is_special(id)]
    categories = [[Category.of(id, 0.5) for id in rng.sample(ordinary, 2)] for _ in subjects]
    popularity = list(accumulate(1 / (rank + 3) for rank in range(SUBJECTS)))
    items = [
        [Item(id=f"c{n}-{k}", title=" ".join(own[:3])) for k in range(n % 4)]
        for n, own in enumerate(subjects)
    ]
    catalog = Catalog(chain.from_iterable(items))

    def day(own):
        interests, offers = {}, []
        for subject in set(rng.sample(own, INTERESTS_A_DAY)):
            terms = rng.sample(subjects[subject][:4], 3) + rng.sample(subjects[subject][4:], 5)
            keywords = [Keyword(term=t, weight=0.85**n, stems=t) for n, t in enumerate(terms)]
            interests[terms[0]] = Interest(
                label=terms[0], weight=0.25, keywords=keywords, categories=categories[subject]
            )
            offer = {"url": "", "score": 0.2, "matched": terms[:2], "start": None, "end": None}
            offers += [
                RecommendedItem(id=item.id, title=item.title, interest=terms[0], **offer)
                for item in items[subject]
            ]
        return {"interests": list(interests.values()), "items": offers}

    with closing(ResultsDatabase.open(path)) as database:
        database.database.execute("pragma cache_size = -2000000")
        database.put_catalog(catalog)
        for user in range(USERS):
            own = rng.choices(range(SUBJECTS), cum_weights=popularity, k=12)
            with database.results.transaction():
                for age in range(DAYS):
                    key = {"user_id": f"u{user}", "day": sample.profile.day - timedelta(age)}
                    made = day(own) | key | {"catalog_version": catalog.version, "unmatched": None}
                    for record in sample:
                        fields = {name: made[name] for name in made if name in vars(record)}
                        database.put(record.model_copy(update=fields))


def measure(folder):
    if not (folder / "web.db").exists():
        start = time.process_time()
        fill(folder / "web.db")
        print(f"filled at {(time.process_time() - start) / USERS / DAYS * 1000:.1f} ms a day")
    start, month = time.monotonic(), f"from={yesterday(DAYS)}&to={yesterday()}"
    with serving(folder, []) as client:
        client.text(f"/v1/audience?keyword=word&{month}")
        print(f"{time.monotonic() - start:6.1f} s  to start, and load the days")
        start, overview = time.monotonic(), client.text(f"/?{month}")
        print(f"{(time.monotonic() - start) * 1000:6.0f} ms for the first page")
        overview += client.text(f"/categories?{month}")
        theme, lacking, keyword, item, category = (
            re.search(rf"{name}=([\w-]+)", overview)[1]
            for name in ("interest", "unmatched", "keyword", r"item\?.*?id", "category")
        )
        three = f"category={category}&keyword={keyword}&not_item=c5-0&min_days=2&"
        panel = ["/?", *(f"/interests/{name}?" for name in ("top", "rising", "unmatched"))]
        panel += ["/search?q=e&", "/categories?", f"/categories?id={category}&", "/items?"]
        panel += [f"/item?id={item}&", "/audience?", f"/audience?interest={theme}&"]
        panel += [f"/audience?unmatched={lacking}&", f"/audience?{three}", f"/v1/audience?{three}"]
        day = f"user=u5000&day={yesterday()}"
        panel += [f"/v1/audience?{three}format=csv&", f"/day?{day}&"]
        paths = [path + month for path in panel] + ["/", "/users", "/users?q=9999", "/catalog"]
        paths += ["/user?id=u5000", f"/day/pages?{day}&rank=1", "/v1/users/u5000/recommendations"]
        paths += [re.search(r"/view/[\w.-]+", client.text("/user?id=u5000"))[0]]
        for path in [*paths, f"/try?title={keyword}&{month}"]:
            times = []
            for _ in range(5):
                start = time.monotonic()
                client.text(path)
                times.append((time.monotonic() - start) * 1000)
            print(f"{median(times):6.0f} ms, at most {max(times):4.0f}  {path[:60]}")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        measure(Path(sys.argv[1] if sys.argv[1:] else temporary))
