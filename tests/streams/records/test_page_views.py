import gzip
import json
import random
from base64 import b64decode

import pytest

from clustering.html.content import read_html
from streams.records.page_views import page_event, without_code

PIECES = [
    *("<p>Kayak paddle</p>", "<h1>Rudder</h1>", "<!-- note -->", "<!-->", "<!--", "-->", "<", ">"),
    *("<script>var a = '<p>x</p>';</script>", "<SCRIPT src=a>", "</script >", "<style>p{}</style>"),
    *('<div title="<script>">', "<img alt='a>b'>", "<textarea>", "</textarea>", "<title>", '"'),
    *("</title>", "<scripts>word</scripts>", "<svg><script/>text</svg>", "<p class=a'b>", "text"),
    '<script type="application/ld+json">{"@type": "Article", "articleBody": "Long story"}</script>',
]


def test_a_page_reads_the_same_without_its_code():
    rng = random.Random(0)
    for _ in range(2000):
        html = "".join(rng.choices(PIECES, k=8))
        assert read_html(without_code(html.encode()).decode()) == read_html(html), html


@pytest.mark.parametrize("encoding", ["", "gzip"])
def test_an_event_has_no_code_but_for_what_is_read(encoding):
    code = " ".join(map(str, random.Random(0).choices(range(10**6), k=500)))
    kept = '<p>温泉</p><script>{"shortDescription":"Kayak"}</script>'
    html = f"<style>{code}</style><script>{code}</script><!--{code}-->{kept}".encode("cp932")
    body = gzip.compress(html) if encoding else html
    event = json.loads(page_event("u", "https://a.example/", {"content-encoding": encoding}, body))
    sent = gzip.decompress(b64decode(event["body_base64"])).decode("cp932")
    assert sent == f"<style></style><script></script><!---->{kept}"
    assert event["content_encoding"] == "gzip"


@pytest.mark.parametrize("encoding", ["br", "gzip"])
def test_a_body_that_cannot_be_read_goes_as_it_came(encoding):
    event = json.loads(page_event("u", "", {"content-encoding": encoding}, b"<p>" * 99))
    assert (b64decode(event["body_base64"]), event["content_encoding"]) == (b"<p>" * 99, encoding)
