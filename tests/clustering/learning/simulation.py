"""Makes up people who are shown items, with known chances that they choose each."""

import numpy as np
from scipy.special import expit, logit

from clustering.learning.cases import CASE, in_order_of_time
from clustering.learning.features import KINDS_OF_PERSON, ItemFeatures
from clustering.learning.weights import ORDINARY, WeightedItems
from clustering.meaning.encoder import DIMENSIONS
from clustering.meaning.spaces import VECTOR_LENGTH

DAY = 86400


class World:
    """Items in families of like ones. Each person has one main kind of interest, and some others.

    The spreads are in log-odds: of an item by itself, of a family, and of a family with a kind.
    """

    def __init__(self, seed, *, items=60, families=6, kinds=4, own=0, family=0, with_kind=0):
        self.random = random = np.random.default_rng(seed)
        self.families, self.kinds = np.arange(items) % families, kinds
        vectors = random.standard_normal((families, DIMENSIONS), np.float32)[self.families]
        vectors += random.standard_normal(vectors.shape, np.float32)
        vectors *= VECTOR_LENGTH / np.linalg.norm(vectors, axis=1, keepdims=True)
        self.items = ItemFeatures(
            np.arange(items) + 10**6, self.families + 1, vectors.round().astype(np.int8)
        )
        self.of_items = (
            random.normal(0, own, items) + random.normal(0, family, families)[self.families]
        )
        self.with_kinds = random.normal(0, with_kind, (families, kinds))

    def cases(self, users, *, days=4, a_day=10, rate=0.05, among=None):
        """People differ in how much they choose. Only the first `among` items are shown."""
        random, cases = self.random, np.zeros(users * days * a_day, CASE)
        cases["user"] = user = np.arange(len(cases)) // (days * a_day)
        cases["time"] = np.arange(len(cases)) // a_day % days * DAY + user
        cases["item"] = item = random.integers(among or len(self.families), size=len(cases))
        cases["log_odds"] = ORDINARY + (fit := random.normal(0, 0.5, len(cases)))
        main = user % self.kinds
        # The second is the main one's department, which twenty kinds share.
        cases["kinds"][:, 0], cases["kinds"][:, 1] = main, 450 + main // 20
        others = random.integers(400, 450, (users, KINDS_OF_PERSON - 2))
        cases["kinds"][:, 2:], cases["shares"] = others[user], [0.6, 0.6, 0.2, 0.2, 0.1, 0.1]
        truth = fit + self.of_items[item] + self.with_kinds[self.families[item], main]
        chances = expit(logit(rate) + truth + random.normal(0, 0.7, users)[user])
        cases["shown"], cases["chosen"] = 1, random.random(len(cases)) < chances
        return in_order_of_time(cases)

    def shifts(self, weights, kind=None):
        """What the weights add to each item's log-odds, for a person of a kind or for anybody."""
        items = np.arange(len(self.families))
        kinds, shares = np.array([kind or 0]), np.array([0 if kind is None else 0.6])
        plain = np.full(len(items), ORDINARY)
        return WeightedItems(weights, self.items).log_odds(items, kinds, shares, plain) - ORDINARY
