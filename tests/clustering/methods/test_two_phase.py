import random
from fractions import Fraction
from itertools import combinations, product
from statistics import mean

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline

from clustering import TwoPhaseClustering

LINKAGES = {"single": max, "complete": min, "average": mean}


def naive(similarity, threshold, linkage, attach_linkage, floor):
    """The patent's steps, one at a time and in exact arithmetic."""

    def link(name, ones, others):
        return LINKAGES[name](similarity[a][b] for a in ones for b in others)

    groups = [[sample] for sample in range(len(similarity))]
    while len(groups) > 1:
        one, other = max(combinations(groups, 2), key=lambda pair: link(linkage, *pair))
        if link(linkage, one, other) < threshold:
            break
        one += other
        groups.remove(other)

    clusters = [group for group in groups if len(group) > 1]
    places = {sample: (cluster[0], "core") for cluster in clusters for sample in cluster}
    for lone in (group for group in groups if len(group) == 1):
        places[lone[0]] = (lone[0], "single")
        closeness = [(link(attach_linkage, lone, c), link("average", lone, c)) for c in clusters]
        if closeness and max(closeness)[0] >= floor:
            places[lone[0]] = (clusters[closeness.index(max(closeness))][0], "attached")
    leaders, roles = zip(*(places[sample] for sample in sorted(places)), strict=True)
    return [list(dict.fromkeys(leaders)).index(leader) for leader in leaders], list(roles)


def matrix(size, pairs):
    similarity = np.eye(size)
    for (a, b), value in pairs.items():
        similarity[a, b] = similarity[b, a] = value
    return similarity


def fit(similarity, *parameters):
    return TwoPhaseClustering(*parameters, affinity="precomputed").fit(similarity)


@pytest.mark.parametrize(("linkage", "attach_linkage"), list(product(LINKAGES, repeat=2)))
def test_agrees_with_the_patents_steps(linkage, attach_linkage):
    rng, roles_seen = random.Random(f"{linkage} {attach_linkage}"), set()
    for _ in range(150):
        size, steps = rng.randint(1, 12), rng.choice([4, 10, 1000])  # Few steps make many ties.
        exact = [[Fraction(1)] * size for _ in range(size)]
        for a, b in combinations(range(size), 2):
            exact[a][b] = exact[b][a] = Fraction(int(rng.random() ** 3 * (steps + 1)), steps)
        threshold = Fraction(rng.randint(0, 10), 10)
        floor = Fraction(rng.choice([0, 0, 1, 2, 5]), 10)

        model = fit(np.array(exact, float), float(threshold), linkage, attach_linkage, float(floor))

        labels, roles = naive(exact, threshold, linkage, attach_linkage, floor)
        assert (model.labels_.tolist(), model.roles_.tolist()) == (labels, roles)
        roles_seen.update(roles)
    assert roles_seen == {"core", "attached", "single"}


def test_a_page_between_two_clusters_joins_one_and_does_not_chain_them():
    similarity = matrix(5, {(0, 1): 0.9, (2, 3): 0.9, (4, 0): 0.3, (4, 2): 0.4})
    model = fit(similarity, 0.5, "single", "single", 0)
    assert model.labels_.tolist() == [0, 0, 1, 1, 1]
    assert model.roles_.tolist() == ["core"] * 4 + ["attached"]


def test_lone_pages_never_join_each_other():
    assert fit(matrix(3, {(0, 1): 0.4}), 0.5, "single", "single", 0).labels_.tolist() == [0, 1, 2]


def test_an_average_that_equals_the_threshold_reaches_it():
    similarity = matrix(3, {(0, 1): 0.9, (0, 2): 0.7, (1, 2): 0.1})
    assert fit(similarity, 0.4).roles_.tolist() == ["core"] * 3


def test_features_give_the_result_of_their_cosines_and_are_left_unchanged():
    features = np.random.default_rng(0).random((600, 40)) ** 12
    before = features.copy()
    expected = fit(cosine_similarity(features), 0.5).labels_.tolist()
    assert TwoPhaseClustering(0.5).fit_predict(features).tolist() == expected
    assert TwoPhaseClustering(0.5).fit_predict(csr_array(features)).tolist() == expected
    assert (features == before).all()


def test_works_in_a_scikit_learn_pipeline():
    pipeline = clone(make_pipeline(TfidfVectorizer(), TwoPhaseClustering(threshold=0.2)))
    assert pipeline.fit_predict(["red apple", "blue sea", "apple pie"]).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("parameters", "similarity", "cause"),
    [
        ({"linkage": "ward"}, np.eye(2), "linkage must be one of"),
        ({"threshold": float("nan")}, np.eye(2), "threshold must be a finite"),
        ({}, np.ones((2, 3)), "square"),
        ({}, np.triu(np.ones((2, 2))), "symmetric"),
        ({}, np.full((2, 2), np.nan), "NaN"),
    ],
)
def test_bad_input_is_named(parameters, similarity, cause):
    with pytest.raises(ValueError, match=cause):
        TwoPhaseClustering(**parameters, affinity="precomputed").fit(similarity)
