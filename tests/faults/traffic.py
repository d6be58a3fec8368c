"""What proxies and an ad server send while the faults happen."""

import random
import time
from contextlib import suppress
from datetime import date, timedelta
from threading import Lock

from streams.errors import BrokerError
from tests.outcomes import outcome
from tests.support import ICE, event, yesterday
from tests.traffic import browse

EVENTS_PER_USER = 25
OUTCOMES_PER_EVENT = 2
# Some of the demo's items are clicked far more than others, so that `learn` has something to find.
CLICK_CHANCES = {"c03": 0.03, "c10": 0.5, "c19": 0.03, "c20": 0.4, "c29": 0.03, "c32": 0.03}
# Traffic that outruns a worker on a busy machine would keep commands waiting for ever.
PAUSE_SECONDS = 1
# On a busy machine the faults take longer, and the traffic must not grow with that.
SLOWER_WHEN_AHEAD = 5


class Traffic:
    """Users come and go, so a day that a fault has damaged is seldom mended by a later page."""

    def __init__(self, stream, seed):
        self.stream, self.rng = stream, random.Random(seed)
        self.batch_size = 10
        self.pause_seconds = PAUSE_SECONDS
        self.day = date.fromisoformat(yesterday(2))
        self.sent, self.outcomes = [], []
        self.planned, self.stop_after = 0, float("inf")
        self.sending = Lock()

    def run(self):
        while len(self.sent) < self.stop_after:
            batch = [self._next(len(self.sent) + n) for n in range(self.batch_size)]
            self.send(batch)
            self.sent += batch
            self.show_ads(OUTCOMES_PER_EVENT * self.batch_size)
            time.sleep(self.pause_seconds * (SLOWER_WHEN_AHEAD if self.is_ahead() else 1))

    def is_ahead(self):
        return len(self.sent) > self.planned

    def burst(self):
        """Slow pages, so that a kill finds events that are read and not yet published."""
        user = f"burst-{len(self.sent)}-of-the-panel"
        batch = [event(f"{n}。{ICE[n % 3] * 20}", user=user, event_id=f"e{n}") for n in range(96)]
        self.send(batch)
        self.sent += batch

    def show_ads(self, count):
        """Impressions of the day after, also to users without a page. Some are sent twice."""
        batch = self.rng.sample(self.outcomes, min(len(self.outcomes), count // 20))
        for _ in range(count):
            item = self.rng.choice(list(CLICK_CHANCES))
            at = f"{self.day + timedelta(days=1)}T{self.rng.randrange(24):02}:00:00+09:00"
            users = self.rng.choice(self.sent)["user_id"], f"viewer-{self.rng.randrange(80)}"
            shown = outcome(user=self.rng.choice(users), item=item, at=at)
            batch.append(shown)
            for kind in ("click", "conversion"):
                if self.rng.random() > CLICK_CHANCES[item]:
                    break
                batch.append(shown | {"kind": kind})
        self.rng.shuffle(batch)
        self.send(batch, "outcomes")
        self.outcomes += batch

    def send(self, batch, topic="browse"):
        """As a proxy would, it sends them again until the broker has them."""
        while batch and self.stop_after:
            with self.sending, suppress(BrokerError):
                return self.stream.produce(batch, topic)
            time.sleep(1)
        return None

    def _next(self, number):
        rng, chance = self.rng, self.rng.random()
        if self.sent and chance < 0.03:
            return rng.choice(self.sent)  # Repeated
        if self.sent and chance < 0.04:
            return rng.choice(self.sent) | {"text": "a rival with the same id"}
        newest = number // EVENTS_PER_USER
        user = (
            rng.randint(0, newest) if chance < 0.06 else newest + rng.randrange(4)
        )  # Late, or not
        if rng.random() < 0.1:  # These have an open day too, and are never erased.
            page = browse(rng, f"browsing-{user // 3}", number, self.day)
            return page | {"timestamp": time.time()} if rng.random() < 0.5 else page
        return browse(rng, f"user-{user}-of-the-panel", number, self.day)
