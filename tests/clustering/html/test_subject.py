import pytest

from clustering.html.content import Content
from clustering.html.kinds.page_kind import kind_of
from clustering.html.subject import subject_of
from tests.support import event, profile, visit

ARTICLE = "Oats give a working horse quick energy, while hay keeps its gut in order. " * 4
HEADLINES = "\n".join(f"Story number {n} of the day" for n in range(10))


def subject(address, title, text="", **declared):
    """Without the gaps that are left where something was taken out."""
    address, _, query = address.partition("?")
    host, _, path = address.partition("/")
    content = Content(title, text, kind=kind_of(host, f"/{path}"), **declared)
    found = subject_of(content, host, f"/{path}", query, title, text)
    return found and tuple(" ".join(part.replace("…", " ").split()) for part in found)


@pytest.mark.parametrize(
    ("address", "title", "headline"),
    [
        ("a.example/1", "箱根の温泉旅館 | 旅ノート", "箱根の温泉旅館"),
        ("a.example/1", "Slow-roast tomatoes - Kitchen Notes", "Slow-roast tomatoes"),
        ("a.example/1", "No site name", "No site name"),
        ("a.example/1", "焚き火台の選び方 | 森の窓 - 日本最大級の雑誌", "焚き火台の選び方"),
        ("a.example/1", "寝袋の洗い方 | 山の情報サイト | ヤマヤ", "寝袋の洗い方"),
        ("crumbly.com/1", "Rye starter | Crumbly | Bake better every day", "Rye starter"),
        ("crumbly.com/1", "Crumbly: Rye starter", "Rye starter"),
        ("crumbly.com/1", "Crumbly", ""),
        ("medium.com/@j/rye", "Baking with rye | by Jane Quillon | Medium", "Baking with rye"),
        ("www.youtube.com/watch", "(12) Tuning a banjo - YouTube", "Tuning a banjo"),
        ("www.reddit.com/r/a/comments/1", "Reddit - Dive into anything", ""),
        ("news.yahoo.co.jp/articles/1", "台風が上陸(山川新聞) - Yahoo!ニュース", "台風が上陸"),
        ("cookpad.com/recipe/1", "肉じゃが 【クックパッド】 みんなのレシピ", "肉じゃが"),
        ("en.wikipedia.org/wiki/A", "Amazon River - Wikipedia", "Amazon River"),
        (
            "www.amazon.co.jp/dp/B1",
            "Amazon.co.jp: ドームテント : アウトドア",
            "ドームテント アウトドア",
        ),
        ("item.rakuten.co.jp/y/1", "【楽天市場】寝袋 ポイント10倍 送料無料:山の店", "寝袋"),
        ("shop.example/itm/1", "Diver watch Free Shipping", "Diver watch"),
        ("a.example/1", "寝袋 送料無料", "寝袋"),
        ("a.example/1", "送料無料の落とし穴", "送料無料の落とし穴"),
        ("a.example/1", "Free shipping is ending", "Free shipping is ending"),
        (
            "x.com/j/status/1",
            'Jane Quillon on X: "Rye | spelt, with @bob" / X',
            "Rye | spelt, with",
        ),
        ("x.com/h/status/1", "Xユーザーの山田花子さん: 「テントを買った」 / X", "テントを買った"),
        ("www.instagram.com/p/C1", "山田花子(@hanako) • Instagram写真と動画", ""),
        ("www.facebook.com/j/posts/1", "Jane Quillon - Our new kayak | Facebook", "Our new kayak"),
        ("www.facebook.com/groups/1", "Kayak Fishing Club | Facebook", "Kayak Fishing Club"),
        ("toot.example/@j/111222333444555666", 'Jane Quillon: "Basalt" - Toot', "Basalt"),
        ("a.example/1", "Selling on Instagram: ten tips", "Selling on Instagram: ten tips"),
    ],
)
def test_a_headline_has_no_site_slogan_sales_word_or_author(address, title, headline):
    assert subject(address, title) == (headline, "")


def test_a_declared_name_and_slogan_go_from_the_text_too():
    declared = {"site_name": "The Loaf", "slogan": "Bake better"}
    found = subject("a.example/1", "Bake better - The Loaf", "Rye, by The Loaf", **declared)
    assert found == ("", "Rye, by")


@pytest.mark.parametrize(
    ("address", "title", "text"),
    [
        ("www.yahoo.co.jp/", "Yahoo! JAPAN", ARTICLE),
        ("x.com/notifications", "通知 / X", ""),
        ("x.com/jane", "Jane Quillon (@jane) / X", ""),
        ("www.youtube.com/feed/subscriptions", "YouTube", ""),
        ("bugle.example/?utm_source=a", "Bugle - All that happens", ARTICLE),
        ("bugle.example/news", "Bugle News - Breaking news, sport and weather", ""),
        ("a.example/ja/index.html", "山川新聞", ""),
        ("a.example/", "山の窓 - 毎日の暮らしをもっと楽しく", ""),
        ("a.example/", "Daily Bugle", HEADLINES),
        ("a.example/home", "(3) Home - Chirp", ARTICLE),
    ],
)
def test_front_pages_feeds_and_profiles_are_skipped(address, title, text):
    assert visit(event(text, url=f"https://{address}", title=title)).page.skipped == "front_page"


@pytest.mark.parametrize(
    ("address", "title", "text"),
    [
        ("stable.example/", "Feeding horses | Stable", ARTICLE),
        ("stable.example/?p=12", "Feeding horses | Stable", ""),
        ("stable.example/feed", "Horse feed and hay | Stable", HEADLINES),
        ("docs.example/ui/notifications", "Notifications | Droid guide", ARTICLE),
        ("developers.facebook.com/docs/graph", "Graph queries", ""),
    ],
)
def test_a_page_with_a_subject_is_no_front_page(address, title, text):
    assert visit(event(text, url=f"https://{address}", title=title)).page.skipped is None


@pytest.mark.parametrize(
    ("text", "own"),
    [
        (
            "¥9,800 税込\n在庫あり\n返品は30日以内です。前室が広い。\n明日お届け",
            "¥9,800 前室が広い。",
        ),
        (
            "$90\nIn stock\nAdd to cart\nIt pitches fast. Returns within 30 days.",
            "$90 It pitches fast.",
        ),
        ("豆 送料無料 980円\n挽き器 送料無料 2,980円\n並び替え", "豆 980円 挽き器 2,980円"),
    ],
)
def test_an_offer_loses_its_terms_of_sale_at_any_address(text, own):
    assert subject("a.example/1", "", text) == ("", own)


def test_an_article_about_shops_keeps_its_subject():
    text = "返品は1件に500円かかる。\n送料も上がった。\n在庫は減らない。"
    assert subject("a.example/1", "", text) == ("", text.replace("\n", " "))


def test_a_videos_plugs_are_left_out():
    text = "We tune a banjo.\nSubscribe for more!\nMy strings: https://shop.example/s"
    assert subject("clips.example/watch", "", text) == ("", "We tune a banjo.")


def test_what_every_entry_repeats_is_left_out():
    text = HEADLINES.replace("\n", "\nJane Quillon\n")
    assert subject("a.example/1", "", text) == ("", HEADLINES.replace("\n", " "))


def test_a_shop_joins_no_goods():
    titles = [f"【楽天市場】{goods} 送料無料 あす楽" for goods in ("コーヒー豆", "寝袋")]
    pages = [event(url=f"https://item.rakuten.co.jp/{n}", title=t) for n, t in enumerate(titles)]
    assert [len(cluster.pages) for cluster in profile(pages).clusters] == [1, 1]
