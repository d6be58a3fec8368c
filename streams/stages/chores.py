"""Finds the chores that have joined a cluster of other pages, as Hakone's weather joins its inns.

A cluster that is mostly chores is left whole, as its meaning says that it is one.
"""

import numpy as np

from clustering.meaning.purposes import CHORE
from streams.stages.clustering import Clustering

# The model reads a page by itself only if its headline's words add this much to a chore's log-odds.
# That spares it nine pages in ten.
_MIN_WORD_EVIDENCE = 0.75


def stray_chores(clustering: Clustering) -> set[int]:
    """Return the rows of the pages that are chores, in clusters with as many other pages."""
    clusters = [rows for rows in clustering.clusters if len(rows) > 1]
    if not (clusters and (gists := clustering.gists)):
        return set()
    purposes, rows = gists.model.purposes, [row for own in clusters for row in own]
    by_words = purposes.by_words(list(map(gists.headline, rows)))[:, CHORE]
    if not (likely := np.compress(by_words >= _MIN_WORD_EVIDENCE, rows).tolist()):
        return set()
    gists.prepare(likely, ())
    verdicts = purposes.of(
        np.array([gists.latent([row]) for row in likely]),
        list(map(gists.headline, likely)),
        [clustering.first_pages[row].is_offer for row in likely],
    )
    chores = set(np.compress(verdicts[:, CHORE], likely).tolist())
    shares = ((chores.intersection(own), len(own)) for own in clusters)
    return {row for own, size in shares if 2 * len(own) <= size for row in own}
