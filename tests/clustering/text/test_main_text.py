import pytest

from clustering.text.main_text import headline, read_html

PAGE = """<title>箱根の宿 | 旅ノート</title><script>var tracker = 1</script>
<nav><a href="/">ランキング</a></nav>
<article><p><ruby>強羅<rp>(</rp><rt>ごうら</rt><rp>)</rp></ruby>の露天風呂に入った。</p></article>
<footer>採用情報</footer>"""


def test_menus_footers_scripts_and_readings_are_left_out():
    assert read_html(PAGE) == ("箱根の宿 | 旅ノート", "強羅の露天風呂に入った。")


def test_extraction_can_be_switched_off():
    text = read_html(PAGE, main_text=False).text
    assert text.split() == ["ランキング", "強羅の露天風呂に入った。", "採用情報"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("箱根の温泉旅館 | 旅ノート", "箱根の温泉旅館"),
        ("Slow-roast tomatoes - Kitchen Notes", "Slow-roast tomatoes"),
        ("No site name", "No site name"),
    ],
)
def test_the_headline_has_no_site_name(title, expected):
    assert headline(title) == expected
