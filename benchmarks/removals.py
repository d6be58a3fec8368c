"""Scores how well a removed interest stays away: python -m benchmarks.removals FOLDER [CORPUS…]

The folder is that of `fitting.interests`. After three days, a reader removes their heaviest
interest on one lasting subject, and reads on. That is repeated for each of their subjects. The
figures are shares of the later pages that ad delivery would have seen.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from clustering.interests.themes import fold
from fitting.readers import PASSING, readers
from streams.records.member import NO_RECORD
from streams.records.member_edit import Edit
from streams.stages.merge import merge_days
from streams.stages.removals import new_examples, removed_ids
from tests.support import results

DAYS_BEFORE = 3


def later_pages(reader):
    """Yield, for each removal and later page, whether it is on that subject, and what takes it."""
    days, truths = results(reader.events), reader.truths()
    subjects = {
        (str(day.profile.day), cluster.label): [truths[page.event_id] for page in cluster.pages]
        for day in days
        for cluster in day.profile.clusters
    }
    before, heaviest = [day.interests for day in days[:DAYS_BEFORE]], {}
    for interest in merge_days(before):
        pages = [
            s for each in interest.occurrences for s in subjects[each.day, each.interest.label]
        ]
        if (subject := Counter(pages).most_common(1)[0][0]) not in PASSING and interest.pages > 1:
            heaviest.setdefault(subject, interest.label)
    for subject, label in heaviest.items():
        (edit := Edit("reader", NO_RECORD, "page")).block_interest(label)
        member = edit.member.with_changes(new_examples(edit.member, before, []))
        for *_, day in days[DAYS_BEFORE:]:
            removed = removed_ids(member.removals, day)
            for interest in day.interests:
                has_label = fold(interest.label) == fold(label)
                for each in subjects[str(day.day), interest.label]:
                    yield each == subject, interest.id in removed, has_label


def main(folder, *corpora):
    pages = defaultdict(list)
    for reader in readers(Path(folder)):
        if reader.corpus in corpora or not corpora:
            pages[reader.corpus] += later_pages(reader)
    print(f"{'':24}{'pages':>7}{'kept out':>10}{'by label':>10}{'others lost':>13}")
    for corpus, rows in pages.items():
        own, others = [row for row in rows if row[0]], [row for row in rows if not row[0]]
        kept_out, by_label = (sum(row[n] for row in own) / len(own) for n in (1, 2))
        lost = sum(row[1] for row in others) / len(others)
        print(f"{corpus:24}{len(own):7}{kept_out:10.2f}{by_label:10.2f}{lost:13.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
