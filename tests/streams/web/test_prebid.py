"""examples/prebid in Chromium, with the real Prebid.js, on a service that is fed from Kafka."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect, sync_playwright

from streams.admin.rules import change_rules
from streams.records.segment import Segment
from tests.programs import CHROMIUM_FLAGS, prebid_js, program
from tests.support import ROOT, SHOES, event, eventually

pytestmark = pytest.mark.programs


@contextmanager
def example_site(client, user_id):
    """The example's process. Its first line is its address, and each other is a bid request."""
    command = [
        sys.executable,
        ROOT / "examples/prebid/server.py",
        client.url,
        user_id,
        prebid_js(),
        "0",
    ]
    environment = os.environ | {"ADS_TOKEN": client.tokens["ads"]}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as site:
        try:
            yield site
        finally:
            site.kill()


def test_a_page_that_was_just_read_shows_in_the_bid_request(stream):
    stream.set("live.delay_seconds=0")
    segment = {"runners": Segment(name="Runners", keyword=["running shoes"]).as_rule()}
    asyncio.run(change_rules(stream.settings, None, "segment", segment, None))
    stream.start_worker()
    web = stream.start_web()
    client, responses, troubles = web.client, [], []
    with example_site(client, "u/1") as site, sync_playwright() as playwright:
        address = site.stdout.readline().strip()
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=CHROMIUM_FLAGS
        )
        page = browser.new_page()
        page.on(
            "console", lambda message: message.type == "error" and troubles.append(message.text)
        )
        page.on("pageerror", troubles.append)
        page.on("request", lambda each: each.url.startswith(address) or troubles.append(each.url))
        page.on("response", responses.append)

        def auction(shown):
            """Open the page, wait for its ad, and return the `user` that the bidder was sent."""
            responses.clear()
            page.goto(address)
            ad = page.frame_locator("#slot").frame_locator("iframe").locator("body")
            expect(ad).to_have_text(shown, timeout=60_000)
            assert len(responses) == 5
            for response in responses:
                assert client.tokens["ads"] not in f"{response.all_headers()}{response.text()}"
            request = site.stdout.readline()
            assert "u/1" not in request
            return json.loads(request).get("user", {})

        assert not auction("An ad for anyone").get("data")

        now = datetime.now(UTC).isoformat()
        read = json.dumps(event(" ".join(SHOES), user="u/1", at=now))
        assert client.call("POST", "/v1/events", read, role="ingest").status == 202
        eventually(lambda: client.json("/v1/users/u%2F1/recommendations")["interests"])
        user = auction("An ad for runners")
        assert "running shoes" in user["keywords"].split(",")
        interests, categories, segments = user["data"]
        assert interests["segment"][0]["name"] == "running shoes"
        assert categories["ext"] == {"segtax": 4}
        assert (segments["id"], segments["segment"]) == ("ashiato-segments", [{"id": "runners"}])

        stream.kill(web)
        assert not auction("An ad for anyone").get("data")
    assert troubles == []
