from math import log, sqrt

import pytest

from clustering.text.terms import Form, Term
from clustering.weights import weigh

PAGES = [
    [Term("lava", "lava", 3, 4.0, Form.NAME), Term("rock", "rock", 1, 2.0, Form.NAME)],
    [Term("lava", "lava", 1, 4.0, Form.NAME)],
]
IDF_OF_ONE_IN_TWO = 1 + log(3 / 2)


def test_rarity_weights_halve_what_no_other_page_has():
    expected = [(1 + log(3)) * 4, 2 * sqrt(IDF_OF_ONE_IN_TWO) / 2, 4, 0]
    assert weigh(PAGES).toarray().ravel().tolist() == pytest.approx(expected)


def test_tfidf_knows_only_the_day():
    expected = [3, IDF_OF_ONE_IN_TWO, 1, 0]
    assert weigh(PAGES, "tfidf").toarray().ravel().tolist() == pytest.approx(expected)
