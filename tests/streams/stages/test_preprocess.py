import base64
import gzip
import time
import zlib

import brotli
import pytest

from streams.errors import RejectedError
from streams.stages.preprocess import preprocess
from tests.support import encode, event, recipe

HTML = "<title>髙原の宿</title><nav>ランキング</nav><p>①箱根温泉の露天風呂に入った。</p>"


def visit(fields, *settings):
    return preprocess(recipe(*settings), encode(fields), time.time())


def body(content, **fields):
    return event(body_base64=base64.b64encode(content).decode(), **fields)


def spellings(fields, *settings):
    return {term.spelling for term in visit(fields, *settings).page.terms}


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("identity", bytes),
        ("GZIP", gzip.compress),
        ("deflate", zlib.compress),
        ("br", brotli.compress),
    ],
)
def test_a_body_reads_as_its_html(name, compress):
    sent = body(
        compress(HTML.encode("cp932")),
        content_encoding=name,
        content_type="text/html; charset=Shift_JIS",
    )
    assert visit(sent).page == visit(event(html=HTML)).page


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (event(body_base64="<html>"), "bad_body: body_base64 is not base64"),
        (body(b"plain", content_encoding="gzip"), "bad_body: the body is not compressed"),
        (body(b"plain", content_encoding="lzma"), "bad_body: content_encoding is not"),
        (body(gzip.compress(bytes(2**25)), content_encoding="gzip"), "too_large"),
    ],
)
def test_a_bad_body_is_named(fields, cause):
    with pytest.raises(RejectedError, match=cause):
        visit(fields)


def test_a_title_alone_gives_terms():
    assert spellings(event(title="箱根の温泉 | 旅ノート")) == {"箱根", "温泉"}


@pytest.mark.parametrize(
    ("setting", "term", "by_default"),
    [
        ("text.main_text=false", "ランキング", False),
        ("text.drop_ng_words=false", "ログイン", False),
        ("text.compounds=false", "箱根温泉", True),
    ],
)
def test_each_step_can_be_switched_off(setting, term, by_default):
    page = event(html=HTML + "<p>ログインすると予約ができます。</p>")
    assert (term in spellings(page)) is by_default
    assert (term in spellings(page, setting)) is not by_default


def test_ng_words_are_read_as_people_save_them(tmp_path):
    (path := tmp_path / "ng.txt").write_bytes(
        "# 除外する語\r\n\r\n 箱根 \r\n風呂、草津\r\n".encode("cp932")
    )
    assert spellings(event("箱根と草津の風呂と温泉"), f"text.ng_words={path}") == {"温泉"}


def test_the_day_is_that_of_the_time_zone():
    late = event(at="2026-04-01T15:00:00Z")
    assert str(visit(late).day) == "2026-04-02"
    assert str(visit(late, "day.timezone=UTC").day) == "2026-04-01"


def test_urls_and_titles_are_kept_without_secrets_and_control_characters():
    page = visit(event(url="https://me:pw@a.example/@x?token=1#top", title="a\x1b[2J\nb")).page
    assert (page.url, page.title) == ("https://a.example/@x", "a [2J b")
