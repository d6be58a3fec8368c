"""Made-up days for a panel, without the cost of reading pages."""

from datetime import date

from clustering.interests.interest import Interest, Keyword
from clustering.meaning.taxonomy import Category
from streams.records.results import Recommendation, RecommendedItem

ICE = "アイス バニラ 牛乳 コーン"
KAYAK, VIOLIN = "kayak paddle rudder", "violin rosin bow"
FRUIT = "apple orchard cider harvest pear blossom"
CAMPING, CATS, PETS = "677", "424", "422"


def recommendation(user, day, interests, *, items=None, categories=None, **fields):
    """An interest is its keywords with spaces between them. Both mappings go by that."""
    offer = {"url": "", "score": 1, "matched": [], "start": None, "end": None}
    own = {"revision": 1, "settings_version": "", "catalog_version": ""} | fields
    return Recommendation(
        user_id=user,
        day=date(2026, 4, day),
        expires_at="2026-05-09T00:00:00Z",
        interests=[
            Interest(
                label=each.split()[0],
                weight=0.5,
                keywords=[Keyword(term=t, weight=0.8**n) for n, t in enumerate(each.split())],
                categories=[Category.of(id, 1) for id in (categories or {}).get(each, ())],
            )
            for each in interests
        ],
        items=[
            RecommendedItem(id=id, title="Scoop", interest=each.split()[0], **offer)
            for each in interests
            for id in (items or {}).get(each, ())
        ],
        **own,
    )
