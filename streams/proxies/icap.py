"""The server's side of ICAP's RESPMOD (RFC 3507). It shows responses, and never changes one."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import NamedTuple

from streams.records.page_views import MAX_BODY_BYTES, Headers

_MAX_HEAD_BYTES = 128 * 2**10
_PIECE_BYTES = 2**16
_HEAD_SECONDS = 30
_IDLE_SECONDS = 900
_TAG = b'ISTag: "ashiato-1"\r\n'
_NO_BODY = b"Encapsulated: null-body=0\r\n\r\n"
_OPTIONS = b"Methods: RESPMOD\r\nAllow: 204\r\nPreview: 0\r\nTransfer-Preview: *\r\n"
_UNCHANGED = b"ICAP/1.0 204 No Content\r\n" + _TAG + _NO_BODY
_SECTIONS = re.compile(r"(?:req-hdr=0, ?)?res-hdr=(\d{1,9}), ?(res|null)-body=(\d{1,9})")
_CHUNK = re.compile(rb"([0-9a-fA-F]{1,12}) *(;.*)?\r\n")


class Exchange(NamedTuple):
    login: str
    method: str
    url: str
    request: Headers
    status: int
    response: Headers


Watcher = Callable[[Exchange], Callable[[bytes], None] | None]
"""Given an exchange's headers: what to call with its body, if that is wanted."""


class _RefusedError(Exception):
    """With the ICAP status line. It never quotes the request, which holds passwords."""


async def listen(host: str, port: int, watch: Watcher, busy: set[object]) -> asyncio.Server:
    """`busy` holds the connections that are in mid-answer, whose pages a stop would break."""

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, asyncio.CancelledError):
            await _Exchange(reader, writer, watch).serve(busy)
        writer.close()

    return await asyncio.start_server(serve, host, port, limit=_MAX_HEAD_BYTES)


class _Exchange:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, watch: Watcher
    ) -> None:
        self._reader, self._writer, self._watch = reader, writer, watch
        self._is_complete = False
        """Whether the last chunk that was read ended the whole body, and not just a preview."""
        self._is_answering = False

    async def serve(self, busy: set[object]) -> None:
        try:
            while start := await asyncio.wait_for(self._reader.read(1), _IDLE_SECONDS):
                busy.add(self)
                await self._answer(start)
                await self._writer.drain()
                busy.remove(self)
        except (_RefusedError, asyncio.LimitOverrunError, ValueError) as error:
            status = str(error) if isinstance(error, _RefusedError) else "400 Bad Request"
            if not self._is_answering:
                head = f"ICAP/1.0 {status}\r\nConnection: close\r\n".encode()
                self._writer.write(head + _TAG + _NO_BODY)
        finally:
            busy.discard(self)

    async def _answer(self, start: bytes) -> None:
        async with asyncio.timeout(_HEAD_SECONDS):
            head = start + await self._reader.readuntil(b"\n")
            if not head.rstrip().endswith(b" ICAP/1.0"):
                raise _RefusedError("400 Bad Request")
            while not head.endswith(b"\r\n\r\n"):
                if len(head := head + await self._reader.readuntil(b"\n")) > _MAX_HEAD_BYTES:
                    raise _RefusedError("400 Bad Request")
            (method, *_), icap = _parse(head)
            if method == "OPTIONS":
                self._writer.write(b"ICAP/1.0 200 OK\r\n" + _TAG + _OPTIONS + _NO_BODY)
                return
            if method != "RESPMOD":
                raise _RefusedError("405 Method Not Allowed")
            sections = _SECTIONS.fullmatch(icap.get("encapsulated", ""))
            if not sections or not int(sections[1]) < int(sections[3]) <= 2 * _MAX_HEAD_BYTES:
                raise _RefusedError("400 Bad Request")
            heads = await self._reader.readexactly(int(sections[3]))
        request, response = heads[: int(sections[1])], heads[int(sections[1]) :]
        take = self._watch(_exchange(icap, request, response))
        await self._respond(icap, response, take, has_body=sections[2] == "res")

    async def _respond(
        self, icap: Headers, head: bytes, take: Callable[[bytes], None] | None, *, has_body: bool
    ) -> None:
        # 1. During a preview, 204 is always allowed.
        body, self._is_complete = bytearray(), not has_body
        if "preview" in icap:
            if has_body:
                async for piece in self._pieces():
                    body += piece
                    if len(body) > _PIECE_BYTES:
                        raise _RefusedError("400 Bad Request")
            if self._is_complete or take is None:
                if take and body:
                    take(bytes(body))
                return self._writer.write(_UNCHANGED)
            self._writer.write(b"ICAP/1.0 100 Continue\r\n\r\n")
        # 2. After it, only if the client kept the body. Otherwise that goes back as it comes.
        self._is_answering = echoes = "204" not in icap.get("allow", "")
        if echoes:
            kind = b"res-body" if has_body else b"null-body"
            sections = b"Encapsulated: res-hdr=0, %s=%d\r\n\r\n" % (kind, len(head))
            self._writer.write(b"ICAP/1.0 200 OK\r\n" + _TAG + sections + head + _chunk(body))
        if has_body:
            async for piece in self._pieces():
                if take and len(body) <= MAX_BODY_BYTES:
                    body += piece
                if echoes:
                    self._writer.write(_chunk(piece))
                    await self._writer.drain()
        self._writer.write(b"0\r\n\r\n" * has_body if echoes else _UNCHANGED)
        self._is_answering = False
        if take and 0 < len(body) <= MAX_BODY_BYTES:
            take(bytes(body))
        return None

    async def _pieces(self) -> AsyncIterator[bytes]:
        """The data of the chunks up to the last, in pieces of bounded size."""
        reader = self._reader
        while chunk := _CHUNK.fullmatch(await asyncio.wait_for(reader.readline(), _IDLE_SECONDS)):
            left = size = int(chunk[1], 16)
            while left:
                piece = await asyncio.wait_for(reader.read(min(left, _PIECE_BYTES)), _IDLE_SECONDS)
                if not piece:
                    raise EOFError
                left -= len(piece)
                yield piece
            if await asyncio.wait_for(reader.readexactly(2), _IDLE_SECONDS) != b"\r\n":
                break
            if not size:
                self._is_complete = b"ieof" in (chunk[2] or b"")
                return
        raise _RefusedError("400 Bad Request")


def _chunk(data: bytes | bytearray) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data) if data else b""


def _parse(head: bytes) -> tuple[list[str], dict[str, str]]:
    first, *lines = head.decode(errors="replace").split("\r\n")
    headers: dict[str, str] = {}
    for name, _, value in (line.lower().partition(":") for line in lines if line):
        headers[name] = f"{headers[name]}, {value.strip()}" if name in headers else value.strip()
    return [*first.split(" "), ""], headers


def _exchange(icap: Headers, request_head: bytes, response_head: bytes) -> Exchange:
    (method, url, *_), request = _parse(request_head)
    (_, status, *_), response = _parse(response_head)
    if url.startswith("/"):
        url = f"http://{request.get('host', '')}{url}"
    return Exchange(icap.get("x-client-username", ""), method, url, request, int(status), response)
