"""Every page's time, with 10,000 users and 28 days: python -m benchmarks.dashboard [FOLDER]

Filling the database takes some minutes. In a FOLDER it is kept for the next run.
"""

import re
import sys
import time
from contextlib import closing
from datetime import timedelta
from itertools import accumulate
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.made_up import Words
from clustering.interests.interest import Interest, Keyword
from streams.records.results import RecommendedItem
from streams.results.database import ResultsDatabase
from tests.support import ICE, SHOES, day_of, results, yesterday
from tests.web import serving

USERS, DAYS, SUBJECTS, INTERESTS_A_DAY = 10_000, 28, 5000, 4


def fill(path):
    """Each user has twelve subjects, some far more popular than others, and reads four a day."""
    words = Words()
    rng, ((profile, recommendation, _),) = words.rng, results(day_of(*ICE, *SHOES, day=yesterday()))
    subjects = [rng.sample(words.words, 14) for _ in range(SUBJECTS)]
    popularity = list(accumulate(1 / (rank + 3) for rank in range(SUBJECTS)))
    offer = {"url": "", "score": 0.2, "matched": [], "start": None, "end": None}
    with closing(ResultsDatabase.open(path)) as database:
        database.database.execute("pragma cache_size = -2000000")
        for user in range(USERS):
            own = rng.choices(range(SUBJECTS), cum_weights=popularity, k=12)
            with database.results.transaction():
                for age in range(DAYS):
                    interests, items = [], []
                    for subject in set(rng.sample(own, INTERESTS_A_DAY)):
                        terms = rng.sample(subjects[subject][:4], 3) + rng.sample(
                            subjects[subject][4:], 5
                        )
                        keywords = [Keyword(term=t, weight=0.85**n) for n, t in enumerate(terms)]
                        interests.append(Interest(label=terms[0], weight=0.25, keywords=keywords))
                        items += [
                            RecommendedItem(
                                id=f"c{subject}-{n}", title=terms[0], interest=terms[0], **offer
                            )
                            for n in range(subject % 4)
                        ]
                    key = {"user_id": f"u{user}", "day": profile.day - timedelta(age)}
                    database.put(profile.model_copy(update=key))
                    database.put(
                        recommendation.model_copy(
                            update=key | {"interests": interests, "items": items}
                        )
                    )


def measure(folder):
    if not (folder / "web.db").exists():
        start = time.process_time()
        fill(folder / "web.db")
        print(f"filled at {(time.process_time() - start) / USERS / DAYS * 1000:.1f} ms a day")
    start, month = time.monotonic(), f"from={yesterday(DAYS)}&to={yesterday()}"
    with serving(folder, []) as client:
        print(f"{time.monotonic() - start:6.1f} s  to start")
        start, overview = time.monotonic(), client.text(f"/?{month}")
        print(f"{(time.monotonic() - start) * 1000:6.0f} ms for the first page")
        theme, keyword = (re.search(rf"{name}=(\w+)", overview)[1] for name in ("theme", "keyword"))
        panel = ["/?", *(f"/interests/{name}?" for name in ("top", "rising", "unmatched"))]
        panel += [
            "/items?",
            "/search?q=e&",
            f"/readers?theme={theme}&",
            f"/readers?keyword={keyword}&",
        ]
        day = f"user=u5000&day={yesterday()}"
        paths = [path + month for path in panel] + [
            "/",
            "/users",
            "/users?q=9999",
            "/user?id=u5000",
        ]
        paths += [f"/day?{day}", f"/day/pages?{day}&rank=1", "/v1/users/u5000/recommendations"]
        for path in [*paths, re.search(r"/view/[\w.-]+", client.text("/user?id=u5000"))[0]]:
            times = []
            for _ in range(5):
                start = time.monotonic()
                client.text(path)
                times.append((time.monotonic() - start) * 1000)
            print(f"{median(times):6.0f} ms, at most {max(times):4.0f}  {path[:60]}")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        measure(Path(sys.argv[1] if sys.argv[1:] else temporary))
