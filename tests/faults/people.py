"""What analysts and members change between the faults, and a note of what was acknowledged.

The verdict goes by that note, so it notices a change that the installation has lost.
"""

import json
import time
from collections import Counter, defaultdict

from tests.support import eventually
from tests.traffic import TOPICS, browse

BOTH_PURPOSES = ["ads", "research"]
PAUSED_WORD = "zanzibar"
# Food & Drink, Science, and Travel.
CATEGORIES = ["210", "464", "653"]
SEGMENT_IDS = ["a", "b", "c", "d"]
# `learn` publishes nothing on fewer outcomes than about so many.
OUTCOMES_TO_LEARN_FROM = 3000


class People:
    def __init__(self, stream, traffic, rng):
        self.stream, self.traffic, self.rng = stream, traffic, rng
        self.web = None
        self.changes = Counter()
        self.segments, self.rejections, self.weights = {}, {}, b"null\n"
        self.purposes = defaultdict(lambda: BOTH_PURPOSES)
        self.ever_without_ads = set()
        self.preferences = defaultdict(dict)

    def change_something(self):
        """A segment and a member's consent change each time, and the other kinds in turn."""
        others = [self.remove_interest, self.pause, self.remove_category, self.reject]
        turn = self.changes["change_segment"]
        for change in (self.change_segment, self.change_consent, others[turn % len(others)]):
            change()
            self.changes[change.__name__] += 1

    def change_segment(self):
        segment_id, words = self.rng.choice(SEGMENT_IDS), self.rng.choice(TOPICS)
        if len(self.segments) > 2 and segment_id in self.segments:
            self.call("DELETE", f"/v1/segments/{segment_id}")
            del self.segments[segment_id]
            return
        conditions = [
            {"keyword": words[:3]},
            {"about": [" ".join(words[:3])]},
            {"keyword": words, "min_pages": 3},
            {"category": CATEGORIES, "not_keyword": words[:1]},
        ]
        segment = {"name": words[0]} | self.rng.choice(conditions)
        self.call("PUT", f"/v1/segments/{segment_id}", segment)
        self.segments[segment_id] = segment

    def change_consent(self):
        """One who has no purpose left stays away, since their events meanwhile were dropped."""
        earlier = [user for user, purposes in self.purposes.items() if len(purposes) == 1]
        user = self.rng.choice(earlier) if earlier and self.rng.random() < 0.4 else self.someone()
        if self.purposes[user]:
            purposes = self.rng.choice([["ads"], ["research"], BOTH_PURPOSES, []])
            self.call("PUT", f"/v1/users/{user}/consent", {"version": "1", "purposes": purposes})
            self.purposes[user] = purposes
            if "ads" not in purposes:
                self.ever_without_ads.add(user)

    def remove_interest(self):
        """One that the member has now, or else a word that may name one later."""
        user = self.someone()
        record = self.call("GET", f"/v1/users/{user}/recommendations")
        labels = [each["label"] for each in record["interests"]] or self.rng.choice(TOPICS)
        self.prefer(user, blocked_interests=[self.rng.choice(labels)])

    def remove_category(self):
        self.prefer(self.someone(), blocked_categories=[self.rng.choice(CATEGORIES)])

    def pause(self):
        """Of two pages that are read in the pause, one arrives only after it."""
        user = self.someone()
        self.prefer(user, paused_until="resumed")
        pages = [browse(self.rng, user, f"paused-{self.rng.random()}") for _ in range(2)]
        pages = [each | {"timestamp": time.time(), "text": PAUSED_WORD} for each in pages]
        self.traffic.send(pages[:1])
        self.prefer(user, paused_until=None)
        self.traffic.send(pages[1:])
        self.traffic.sent += pages

    def reject(self):
        item, words = self.rng.choice([("c32", TOPICS[0]), ("c20", TOPICS[1])])
        rejection = {"item": item, "interest": self.rng.choice(words)}
        self.rejections[self.call("POST", "/v1/rejections", rejection)["id"]] = rejection

    def learn(self):
        self.traffic.show_ads(OUTCOMES_TO_LEARN_FROM)
        found = json.loads(self.stream.command("learn", "--json").stdout)
        assert found["published"], found
        self.weights = self.stream.command("learn", "--show").stdout

    def someone(self):
        """Half of the time, a user who is still browsing."""
        sent = eventually(lambda: self.traffic.sent)
        return self.rng.choice(sent[-self.rng.choice([20, len(sent)]) :])["user_id"]

    def prefer(self, user, **preferences):
        self.call("PUT", f"/v1/users/{user}/preferences", preferences)
        self.preferences[user] |= preferences

    def call(self, method, path, body=None):
        """The answer as JSON. As a client would, it asks again while the broker is away."""

        def answered():
            response = self.web.client.call(method, path, body and json.dumps(body))
            return response.status != 503 and response

        response = eventually(answered)
        assert response.status < 300, response.body
        return response.body and json.loads(response.body)
