import pytest

from clustering.html.main_text import read_html
from clustering.html.titles import without_site_name

PAGE = """<title>箱根の宿 | 旅ノート</title><script>var tracker = 1</script>
<nav><a href="/">ランキング</a></nav>
<article><p><ruby>強羅<rp>(</rp><rt>ごうら</rt><rp>)</rp></ruby>の露天風呂に入った。</p></article>
<footer>採用情報</footer>"""


def test_menus_footers_scripts_and_readings_are_left_out():
    assert read_html(PAGE)[:2] == ("箱根の宿 | 旅ノート", "強羅の露天風呂に入った。")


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
    assert without_site_name(title, "", "", "a.example")[0] == expected


@pytest.mark.parametrize(
    "furniture",
    [
        '<div class="cookie-banner"><p>Your choices matter to us.</p></div>',
        "<div><p>We use cookies to improve your visit.</p></div>",
        '<form id="commentform"><p>Your name will not be shown.</p><textarea></textarea></form>',
        "<h2>Related articles</h2><p>Ten knots that every sailor needs</p>",
        '<p><a href="/a">A much longer headline of another story</a></p>',
    ],
)
def test_banners_forms_and_other_articles_are_left_out(furniture):
    recipe = "<p>Bake the cookies until golden.</p><ul><li>200 g flour</li><li>2 eggs</li></ul>"
    found = read_html(f"<main><div><div>{recipe}{furniture}</div></div></main>").text
    assert found == "Bake the cookies until golden.\n200 g flour\n2 eggs"


def test_one_character_between_tags_stays():
    assert read_html("<p><b>温泉</b>と<b>宿</b>へ行く。</p>").text == "温泉と宿へ行く。"
