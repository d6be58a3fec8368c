"""Uses the member's page as a browser would, without one."""

import html
import json
import re
from http.cookies import SimpleCookie
from urllib.parse import quote, urlencode, urlsplit


def make_link(client, user_id, query="", role="portal"):
    response = client.call("POST", f"/v1/users/{quote(user_id, safe='')}/link?{query}", role=role)
    assert response.status == 200, response.body
    return json.loads(response.body)["url"]


def put(client, user_id, part, **fields):
    response = client.call("PUT", f"/v1/users/{user_id}/{part}", json.dumps(fields))
    assert response.status == 200, response.body


class Visitor:
    """It keeps cookies and the last page's seal, and follows redirects."""

    def __init__(self, client):
        self.client, self.cookies, self.seal = client, {}, ""

    def enter(self, url):
        address = urlsplit(url)._replace(scheme="", netloc="").geturl()
        page = self.get(address)
        return self.post(address) if page.status == 200 else page

    def get(self, path, **headers):
        return self._call("GET", path, None, headers)

    def post(self, path, form=None, **headers):
        return self._call("POST", path, urlencode({"seal": self.seal, **(form or {})}), headers)

    def _call(self, method, path, body, headers):
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items() if value)
        response = self.client.call(method, path, body, role=None, Cookie=cookies, **headers)
        for line in response.headers.get_all("set-cookie", []):
            self.cookies |= {name: each.value for name, each in SimpleCookie(line).items()}
        if response.status == 303:
            return self.get(response.headers["location"])
        page = response.body.decode()
        self.seal = next(iter(re.findall(r'name="seal" value="(\w+)"', page)), self.seal)
        response.text = " ".join(
            html.unescape(re.sub(r"(?s)<style.*?/style>|<.*?>", " ", page)).split()
        )
        return response


def visitor(client, user_id, query=""):
    """One who has opened a new link."""
    page = (member := Visitor(client)).enter(make_link(client, user_id, query))
    assert page.status == 200, page.text
    return member
