import pytest

from clustering.interests.interest import Interest
from clustering.interests.merging import Weighed, alike


def read(name, day):
    """Two authors share their field, and nothing else."""
    words, vector = {"manga": 0.6, name: 0.8}, [4, 3, 0] if name == "a" else [4, 0, 3]
    interest = Interest(label=name, weight=1, keywords=[], vector=vector, words=words)
    return Weighed(interest, pages=3, evidence=1, day=day)


@pytest.mark.parametrize(("later", "groups"), [(0, 2), (10, 1)])
def test_close_interests_stay_apart_if_days_keep_telling_them_apart(later, groups):
    members = [read("a", day) for day in range(3)] + [read("b", day + later) for day in range(3)]
    assert len(alike(members)) == groups
