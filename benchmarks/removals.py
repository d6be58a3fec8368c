"""Scores how well a removed interest stays away: python -m benchmarks.removals FOLDER [CORPUS…]

The folder is that of `fitting.interests`. After three days, a reader removes their heaviest
interest on one lasting subject, or else its category, and reads on for the rest of the week. That
is repeated for each of their subjects.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from fitting.readers import PASSING, readers
from streams.records.member import NO_RECORD
from streams.records.member_edit import Edit
from streams.stages.merge import merge_days
from streams.stages.removals import new_examples, removed_ids
from tests.support import results

DAYS_BEFORE = 3
DAYS = 7


class Week:
    """One reader's clustered days, with the true subjects of each interest's pages."""

    def __init__(self, reader):
        dates = sorted({each["timestamp"][:10] for each in reader.events})[:DAYS]
        days = results([each for each in reader.events if each["timestamp"][:10] in dates])
        truths = reader.truths()
        self.days = [day.interests for day in days]
        self.subjects = {
            (str(day.profile.day), cluster.label): [truths[each.event_id] for each in cluster.pages]
            for day in days
            for cluster in day.profile.clusters
        }

    def lasting(self, days):
        """Return the heaviest interest of more than one page for each lasting subject."""
        heaviest = {}
        for interest in merge_days(days):
            pages = Counter()
            for each in interest.occurrences:
                pages.update(self.subjects[each.day, each.interest.label])
            if (subject := pages.most_common(1)[0][0]) not in PASSING and interest.pages > 1:
                heaviest.setdefault(subject, interest)
        return heaviest

    def count(self, subject, block, name):
        """Count what comes of one removal."""
        block(edit := Edit("reader", NO_RECORD, "page"), name)
        member = edit.member.with_changes(new_examples(edit.member, self.days[:DAYS_BEFORE], []))
        counts, left = Counter(removals=1), []
        for number, day in enumerate(self.days):
            removed = removed_ids(member.removals, day)
            kept = [each for each in day.interests if each.id not in removed]
            left.append(day.model_copy(update={"interests": kept}))
            for interest in day.interests if number >= DAYS_BEFORE else ():
                for truth in self.subjects[str(day.day), interest.label]:
                    kind = "own" if truth == subject else "other"
                    counts[kind] += 1
                    counts[f"{kind} removed"] += interest.id in removed
        counts["away"] = subject not in self.lasting(left)
        return counts


def main(folder, *corpora):
    totals = defaultdict(Counter)
    for reader in readers(Path(folder)):
        if reader.corpus in corpora or not corpora:
            week = Week(reader)
            for subject, interest in week.lasting(week.days[:DAYS_BEFORE]).items():
                counts = week.count(subject, Edit.block_interest, interest.label)
                totals[reader.corpus, "interest"].update(counts)
                for category in interest.categories[:1]:
                    counts = week.count(subject, Edit.block_category, category.id)
                    totals[reader.corpus, "category"].update(counts)
    print(f"{'':34}{'removals':>9}{'away':>6}{'pages':>7}{'kept out':>10}{'others lost':>13}")
    for (corpus, what), n in totals.items():
        kept_out, lost = n["own removed"] / n["own"], n["other removed"] / n["other"]
        figures = f"{n['removals']:9}{n['away']:6}{n['own']:7}{kept_out:10.2f}{lost:13.3f}"
        print(f"{corpus:24}{what:10}{figures}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
