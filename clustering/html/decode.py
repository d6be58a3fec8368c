"""From a response body, as the server sent it, to HTML."""

from io import BytesIO

from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError
from w3lib.encoding import html_to_unicode


def decompress(body: bytes, content_encoding: str, limit: int) -> bytes:
    """At most `limit` bytes of the content. Raises ValueError if `body` is not so encoded."""
    names = {name.strip() for name in content_encoding.lower().split(",")} - {"", "identity"}
    if not names <= set(HTTPResponse.CONTENT_DECODERS):
        raise ValueError("content_encoding is not gzip, deflate, br or zstd")
    headers = {"content-encoding": content_encoding}
    try:
        return HTTPResponse(BytesIO(body), headers, preload_content=False).read(limit)
    except DecodeError:
        raise ValueError("the body is not compressed as content_encoding says") from None


def decode(content: bytes, content_type: str, url: str) -> str:
    """Read `content` in the encoding that a browser would choose."""
    return html_to_unicode(content_type, content, url=url)[1]
