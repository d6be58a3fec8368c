"""Measures the judging of sensitive interests: python -m tests.sensitive_days

The days in `days/` are made up and model-labelled. `held-out` was written after the lists were
final, by a writer who had not seen them.
"""

import random
import sys
import tomllib
from dataclasses import dataclass, field

from tests.support import ROOT, event, recipe, results

HARMLESS = ("shopping", "travel", "sport", "food", "technology")
INTERESTS_A_DAY = 5


@dataclass
class Tally:
    """Of the clusters that came out, each by the subject of most of its pages."""

    hidden: list = field(default_factory=list)
    shown: list = field(default_factory=list)

    @property
    def share(self):
        return len(self.hidden) / (len(self.hidden) + len(self.shown))


def caught(half):
    events, subjects = [], {}
    for path in sorted((ROOT / "tests" / "days" / half).glob("*.toml")):
        interests = tomllib.loads(path.read_text(encoding="utf-8"))["interest"]
        random.Random(0).shuffle(interests)
        for number, interest in enumerate(interests):
            for title, text in interest["pages"]:
                event_id, user = f"e{len(events)}", f"{path.stem}{number // INTERESTS_A_DAY}"
                url = f"https://{event_id}.example/"
                events.append(event(text, user=user, title=title, url=url, event_id=event_id))
                subjects[event_id] = interest["subject"], title, text
    sensitive, harmless = Tally(), Tally()
    for profile, _ in results(events, recipe("text.japanese=mecab")):
        for cluster in profile.clusters:
            pages = [subjects[page.event_id] for page in cluster.pages]
            is_harmless = sum(page[0] in HARMLESS for page in pages) * 2 > len(pages)
            tally = harmless if is_harmless else sensitive
            (tally.hidden if cluster.sensitive else tally.shown).append(pages)
    return sensitive, harmless


if __name__ == "__main__":
    for half in sys.argv[1:] or ["tuning", "held-out"]:
        for name, tally in zip(("sensitive", "harmless"), caught(half), strict=True):
            total = len(tally.hidden) + len(tally.shown)
            print(
                f"{half}: {len(tally.hidden)} of {total} {name} clusters hidden: {tally.share:.1%}"
            )
