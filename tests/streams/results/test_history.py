from storage.results.panel import PanelInterest
from streams.results.history import strands


def test_an_interest_lasts_under_a_new_label():
    seen = [
        ("d1", 1, "アイス"),
        ("d1", 2, "kayak"),
        ("d2", 1, "アイスクリーム"),
        ("d2", 3, "violin"),
    ]
    interests = [
        (day, PanelInterest(theme, label, 0.5, False, "", "")) for day, theme, label in seen
    ]
    assert [each[:2] for each in strands(interests, ["d1", "d2"])] == [
        *[("violin", "new"), ("アイスクリーム", "lasting"), ("kayak", "gone")]
    ]
