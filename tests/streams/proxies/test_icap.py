import asyncio

import pytest

from streams.proxies.icap import listen
from streams.records.page_views import is_page_view
from tests.support import ashiato

REQUEST = b"GET http://a.example/ HTTP/1.1\r\nProxy-Authorization: Basic c2VjcmV0\r\n\r\n"
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
BODY = b"3\r\nabc\r\n2\r\nde\r\n0\r\n\r\n"
FIREFOX_WORKER = {
    "sec-fetch-dest": "empty",
    "sec-fetch-mode": "same-origin",
    "upgrade-insecure-requests": "1",
}


def respmod(extra, chunks):
    sections = b"req-hdr=0, res-hdr=%d, res-body=%d" % (len(REQUEST), len(REQUEST + RESPONSE))
    head = b"RESPMOD icap://a/pages ICAP/1.0\r\n%sEncapsulated: %s\r\n\r\n" % (extra, sections)
    return head + REQUEST + RESPONSE + chunks


async def answer(request, *, hang_up=True):
    bodies = []
    async with await listen("127.0.0.1", 0, lambda _: bodies.append, set()) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writer.write(request)
        if hang_up:
            writer.write_eof()
        reply = await asyncio.wait_for(reader.read(), 20)
        writer.close()
    return reply, bodies


@pytest.mark.parametrize(
    ("extra", "chunks", "start", "end"),
    [
        (b"Allow: 204\r\n", BODY, b"204", b"null-body=0\r\n\r\n"),
        (b"", BODY, b"200", RESPONSE + BODY),
        (b"Preview: 9\r\n", b"5\r\nabcde\r\n0; ieof\r\n\r\n", b"204", b"null-body=0\r\n\r\n"),
        (b"Preview: 3\r\n", BODY.replace(b"abc\r\n", b"abc\r\n0\r\n\r\n"), b"100", RESPONSE + BODY),
    ],
)
async def test_204_is_used_only_where_it_is_allowed(extra, chunks, start, end):
    reply, bodies = await answer(respmod(extra, chunks))
    assert (reply[9:12], reply.endswith(end), bodies) == (start, True, [b"abcde"])


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        (b"GET / HTTP/1.1\r\n", b"400"),
        (b"REQMOD icap://a/ ICAP/1.0\r\n\r\n", b"405"),
        (
            b"RESPMOD icap://a/ ICAP/1.0\r\nEncapsulated: res-hdr=0, res-body=999999999\r\n\r\n",
            b"400",
        ),
        (b"R" * 140_000, b"400"),
        (respmod(b"Allow: 204\r\n", b"-1\r\n"), b"400"),
    ],
    ids=["HTTP", "method", "huge headers", "endless line", "bad chunk"],
)
async def test_a_bad_request_is_refused_without_waiting_for_more(request_, status):
    reply, bodies = await answer(request_, hang_up=False)
    assert (reply[9:12], bodies) == (status, [])


@pytest.mark.parametrize(
    ("method", "headers", "is_view"),
    [
        ("GET", {}, True),
        ("GET", {"sec-fetch-dest": "document", "sec-gpc": "0"}, True),
        ("POST", {}, False),
        ("GET", {"sec-gpc": "1"}, False),
        ("GET", {"sec-fetch-dest": "iframe"}, False),
        ("GET", {"sec-fetch-dest": "document", "sec-purpose": "prefetch;prerender"}, False),
        ("GET", {"sec-fetch-dest": "empty", "sec-fetch-mode": "navigate"}, True),
        ("GET", {"sec-fetch-dest": "empty", "sec-fetch-mode": "same-origin"}, False),
        ("GET", {"sec-fetch-dest": "object", "sec-fetch-mode": "navigate"}, False),
        ("GET", FIREFOX_WORKER | {"priority": "u=2"}, True),
        ("GET", FIREFOX_WORKER | {"priority": "u=4"}, False),
        ("GET", {"x-requested-with": "XMLHttpRequest"}, False),
        ("GET", {"user-agent": "Mozilla/5.0", "accept": "*/*"}, False),
    ],
)
def test_what_counts_as_a_page_view(method, headers, is_view):
    assert is_page_view(method, headers, 200, {"content-type": "text/html"}) is is_view


def test_the_service_does_not_start_without_members():
    assert "set members to a CSV" in ashiato("icap", status=2).stderr
