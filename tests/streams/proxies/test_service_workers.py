"""What real Chromium sends for a site whose service worker passes every request on."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import sync_playwright

from streams.records.page_views import is_navigation
from tests.programs import CHROMIUM_FLAGS, program

pytestmark = pytest.mark.programs

# Playwright turns off the storage that a frame of another site needs for a worker.
FLAGS = [*CHROMIUM_FLAGS, "--disable-features="]
WORKER = """onfetch = event => event.respondWith(
    fetch(event.request, event.request.url.endsWith("changed") ? {cache: "reload"} : undefined))"""
REGISTER = "navigator.serviceWorker.register('/worker.js').then(w => navigator.serviceWorker.ready)"


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen[self.path] = self.headers
        is_worker = self.path == "/worker.js"
        self.send_response(200)
        self.send_header("Content-Type", "text/javascript" if is_worker else "text/html")
        self.end_headers()
        frame = f"<iframe src=http://127.0.0.1:{self.server.server_port}/frame></iframe>"
        self.wfile.write({"/worker.js": WORKER, "/changed": frame}.get(self.path, "").encode())


def test_pages_count_and_fetches_and_frames_of_other_sites_do_not(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server, sync_playwright() as playwright:
        seen = server.seen = {}
        Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch_persistent_context(
            tmp_path, executable_path=program("chromium"), args=FLAGS
        )
        page, port = browser.new_page(), server.server_port
        page.goto(f"http://localhost:{port}/first")
        page.evaluate(REGISTER)
        page.goto(f"http://localhost:{port}/passed")
        page.evaluate("fetch('/fetched', {mode: 'same-origin', headers: {accept: 'text/html'}})")
        page.goto(f"http://localhost:{port}/changed")
        page.frames[1].evaluate(REGISTER)
        page.frames[1].goto(f"http://127.0.0.1:{port}/framed")
        browser.close()
        server.shutdown()
    assert {seen[p]["sec-fetch-dest"] for p in ("/passed", "/fetched", "/changed", "/framed")} == {
        "empty"
    }
    pages = [path for path, headers in seen.items() if is_navigation("GET", headers)]
    assert pages == ["/first", "/passed", "/changed"]
