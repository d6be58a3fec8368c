"""The cascade: which of a cluster's long pages the model reads."""

from clustering.meaning.model import Model
from tests.support import day_of, pipeline, results

HIKING = """
ridge trail summit valley boots backpack compass map tent stove lantern forest river bridge meadow
cabin glacier boulder cliff canyon creek waterfall pine spruce marmot eagle sunrise sunset gravel
switchback cairn hut poles jacket gloves socks flask kettle porridge campsite firewood hammock
""".split()
WITH_ONE_LISTED_WORD = (
    "Six climbers killed and dozens trapped as rockfall buries village, "
    "crews pull bodies from rubble and the search goes on under collapsed homes"
)


def long_page(number, words=HIKING):
    """Pages with other numbers share most of their words but no sentence, so none is a copy."""
    words = [word for place, word in enumerate(words) if place % 6 != number]
    orders = (words[start::step] for step in (number + 2, number + 3, 11) for start in range(step))
    return " ".join(f"The {' and the '.join(own)}." for own in orders)


def test_a_long_page_that_the_lists_barely_pass_is_read_though_it_is_not_typical():
    events = day_of(*map(long_page, range(6)))
    events[-1]["title"] = WITH_ONE_LISTED_WORD
    (by_lists,), (by_model,) = results(events, pipeline("meaning.model=none")), results(events)
    assert [len(cluster.pages) for cluster in by_model.profile.clusters] == [6]
    assert (by_lists.interests.revision, by_model.interests.revision) == (6, 5)


def test_of_plainly_ordinary_long_pages_only_the_two_typical_ones_are_read(monkeypatch):
    read, subject_odds = [], Model.subject_odds

    def recording(model, texts):
        read.extend(texts := list(texts))
        return subject_odds(model, texts)

    monkeypatch.setattr(Model, "subject_odds", recording)
    (result,) = results(day_of(*(long_page(number, HIKING[::-1]) for number in range(6))))
    assert [len(cluster.pages) for cluster in result.profile.clusters] == [6]
    assert len(read) == 2
