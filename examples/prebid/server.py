"""Serves a page whose Prebid.js auction knows the reader's segments and interests.

    ADS_TOKEN=$(ashiato token ads) python server.py ASHIATO_URL USER_ID PREBID_JS [PORT]

It plays two parts: the publisher's site, which alone has the token, and an OpenRTB bidder, which
prints each bid request. It needs only Python's standard library, and listens only on loopback.
"""

import argparse
import json
import os
import sys
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

HERE = Path(__file__).parent
# An auction without the audience is better than a page that waits.
LOOK_UP_SECONDS = 1
# The browser itself sees to it that the page contacts no other host.
POLICY = "default-src 'self' 'unsafe-inline' data:"

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("ashiato_url", help="like http://127.0.0.1:8000")
parser.add_argument("user_id", help="the member who reads the page")
parser.add_argument("prebid_js", type=Path, help="a build with the Prebid Server adapter")
parser.add_argument("port", type=int, nargs="?", default=8080)
arguments = parser.parse_args()
if not (TOKEN := os.environ.get("ADS_TOKEN")):
    parser.error("set ADS_TOKEN to what `ashiato token ads` prints")
if not arguments.prebid_js.is_file():
    parser.error(f"there is no file {arguments.prebid_js}")
FILES = {
    "/": (HERE / "index.html", "text/html"),
    "/ads.js": (HERE / "ads.js", "text/javascript"),
    "/prebid.js": (arguments.prebid_js, "text/javascript"),
}


def audience(user_id):
    """Return the reader as an OpenRTB `user` object, which is empty if Ashiato does not answer."""
    path = f"/v1/users/{quote(user_id, safe='')}/recommendations?format=openrtb2.5"
    headers = {"Authorization": f"Bearer {TOKEN}"}
    request = Request(arguments.ashiato_url.rstrip("/") + path, headers=headers)
    try:
        # The token must not pass through a proxy that the environment names.
        with build_opener(ProxyHandler({})).open(request, timeout=LOOK_UP_SECONDS) as response:
            return json.load(response)
    except OSError as error:
        print(f"The look-up failed: {error}", file=sys.stderr)
        return {}


def bid_response(request):
    """Bid on each impression, and bid more for a reader who is in a segment."""
    data = request.get("user", {}).get("data", [])
    segments = [
        s["id"] for each in data if each["id"] == "ashiato-segments" for s in each["segment"]
    ]
    text = f"An ad for {', '.join(segments) or 'anyone'}"
    offer = {"price": 2.5 if segments else 0.1, "adm": f"<p>{escape(text)}</p>", "crid": "example"}
    banner = {"mtype": 1, "w": 300, "h": 250}
    bids = [{"id": imp["id"], "impid": imp["id"], **offer, **banner} for imp in request["imp"]]
    return {"id": request["id"], "cur": "USD", "seatbid": [{"seat": "example", "bid": bids}]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/audience":
            # A real site takes the id from its own login. Never take it from the address: anyone
            # could then read anyone's interests.
            self.answer(json.dumps(audience(arguments.user_id)).encode(), "application/json")
        elif self.path in FILES:
            path, content_type = FILES[self.path]
            self.answer(path.read_bytes(), content_type)
        else:
            self.send_error(404)

    def do_POST(self):
        if self.path != "/bid":
            return self.send_error(404)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        print(json.dumps(request), flush=True)
        return self.answer(json.dumps(bid_response(request)).encode(), "application/json")

    def answer(self, body, content_type):
        self.send_response(200)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Security-Policy", POLICY)
        self.send_header("Cache-Control", "no-store")  # No cache may give it to another reader.
        self.end_headers()
        self.wfile.write(body)


with ThreadingHTTPServer(("127.0.0.1", arguments.port), Handler) as server:
    print(f"http://127.0.0.1:{server.server_port}/", flush=True)
    server.serve_forever()
