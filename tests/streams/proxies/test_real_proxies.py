"""Real traffic on loopback, through real Squid and real mitmproxy."""

import base64
import gzip
import json
import random
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import pytest
import trustme

from tests.programs import program
from tests.support import ICE, SHOES, ashiato, eventually

pytestmark = pytest.mark.programs

HTML = {"Content-Type": "text/html; charset=utf-8"}
PADDING = f"<script>{random.Random(0).randbytes(150_000).hex()}</script>"
SITE = {
    "/gzip": (200, HTML | {"Content-Encoding": "gzip"}, gzip.compress(f"<p>{ICE[0]}".encode())),
    "/sjis": (
        200,
        {"Content-Type": "text/html; charset=Shift_JIS"},
        f"<p>{ICE[1]}".encode("cp932"),
    ),
    "/large": (200, HTML, f"{PADDING}<p>{ICE[2]}".encode()),
    "/image": (200, {"Content-Type": "image/png"}, random.Random(0).randbytes(100_000)),
    "/missing": (404, HTML, b"<p>No such kayak</p>"),
}
UNRECORDED = (200, HTML, f"<p>{SHOES[0]}".encode())
MEMBER = "quillon:hunter2pw"


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, content = SITE.get(self.path.partition("?")[0], UNRECORDED)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


class Lab:
    """The site, which has a CA of its own, and a browser that trusts the proxy's CA."""

    def __init__(self, stack, stream):
        self.folder = Path(stack.enter_context(TemporaryDirectory()))
        self.folder.chmod(0o777)  # Squid gives up root.
        self.site_ca, self.proxy_ca = trustme.CA(), trustme.CA(key_type=trustme.KeyType.RSA)
        self.write("site-ca.pem", self.site_ca.cert_pem.bytes())
        pair = self.proxy_ca.private_key_pem.bytes() + self.proxy_ca.cert_pem.bytes()
        self.write("mitmproxy-ca.pem", pair)
        self.ports = {scheme: self._serve(stack, scheme) for scheme in ("http", "https")}
        self.proxy_port = free_port()
        members = self.write("members.csv", b"login,user_id\nquillon,p0042\n")
        catalog = self.write(
            "items.csv", "id,title\nice,アイスクリーム\nshoe,running shoes".encode()
        )
        stream.set(f"members={members}", f"catalog={catalog}", "privacy.exempt_hosts=localhost")
        self.stream = stream

    def write(self, name, content):
        (path := self.folder / name).write_bytes(content)
        path.chmod(0o644)
        return path

    def _serve(self, stack, scheme):
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Site))
        if scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.site_ca.issue_cert("localhost", "127.0.0.1").configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        return server.server_address[1]

    def get(self, scheme, path, headers=(), *, host="localhost", login=MEMBER, method="GET"):
        credentials = {"Proxy-Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}
        headers = {"Cookie": "session=crumbtrail", **dict(headers)}
        if scheme == "https":
            # A private host shows the site's own certificate, since it is not decrypted.
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            (self.proxy_ca if host == "localhost" else self.site_ca).configure_trust(context)
            connection = HTTPSConnection("127.0.0.1", self.proxy_port, timeout=60, context=context)
            connection.set_tunnel(host, self.ports[scheme], credentials)
        else:
            connection = HTTPConnection("127.0.0.1", self.proxy_port, timeout=60)
            path, headers = f"http://{host}:{self.ports[scheme]}{path}", headers | credentials
        with closing(connection):
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read()

    def browse(self):
        for scheme in self.ports:
            left_out = [
                self.get(scheme, "/gpc", {"Sec-GPC": "1"}),
                self.get(scheme, "/frame", {"Sec-Fetch-Dest": "iframe"}),
                self.get(scheme, "/fetch", {"Sec-Fetch-Dest": "empty"}),
                self.get(scheme, "/form", method="POST"),
                self.get(scheme, "/stranger", login="stranger:pw"),
                self.get(scheme, "/private", host="127.0.0.1"),
            ]
            assert left_out == [UNRECORDED[::2]] * 6
            for path, expected in SITE.items():
                assert self.get(scheme, f"{path}?q=needle") == expected[::2]

    @contextmanager
    def proxy(self, *command):
        with (log := self.folder / "proxy.log").open("wb") as output:
            process = subprocess.Popen(command, stdout=output, stderr=output)
        try:
            eventually(lambda: process.poll() is not None or is_listening(self.proxy_port))
            yield
        finally:
            process.terminate()
            process.wait()
            print(log.read_text())

    def check(self, service):
        """Browse with the service running, and then without it."""
        stream = self.stream
        self.browse()
        eventually(lambda: len(stream.messages("browse")) >= 6)
        stream.stop(service)
        self.browse()

        events = [value for _, value in stream.messages("browse")]
        assert sorted(json.loads(each)["url"] for each in events) == [
            f"{scheme}://localhost:{port}{path}"
            for scheme, port in self.ports.items()
            for path in ("/gzip", "/large", "/sjis")
        ]
        said = b"".join([*events, service.log.read_bytes()])
        assert not [w for w in (b"quillon", b"hunter2", b"crumbtrail", b"needle") if w in said]
        assert b"127.0.0.1" not in b"".join(events)
        stream.command("close")
        recommendations = [json.loads(each) for each in stream.last("recommendations")]
        assert {(r["user_id"], i["id"]) for r in recommendations for i in r["items"]} == {
            ("p0042", "ice")
        }
        assert sum(each["revision"] for each in recommendations) == 6


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.fixture
def lab(stream):
    with ExitStack() as stack:
        lab = Lab(stack, stream)
        stream.start_worker()
        yield lab


def test_squid(lab):
    stream, folder = lab.stream, lab.folder
    stream.set(f"icap.port={free_port()}")
    service = stream.start("icap")
    eventually(lambda: stream.logged(service, "Listening"))
    fragment = lab.write("ashiato.conf", stream.command("squid-conf").stdout)
    hosts = lab.write("hosts", b"127.0.0.1 localhost\n")
    config = f"""
        http_port 127.0.0.1:{lab.proxy_port} ssl-bump tls-cert={folder}/mitmproxy-ca.pem
        sslcrtd_program /usr/lib/squid/security_file_certgen
        tls_outgoing_options cafile={folder}/site-ca.pem
        auth_param basic program /usr/lib/squid/basic_fake_auth
        acl panel proxy_auth REQUIRED
        http_access allow panel
        include {fragment}
        ssl_bump bump all
        hosts_file {hosts}
        dns_nameservers 127.0.0.1
        visible_hostname localhost
        pinger_enable off
        cache deny all
        pid_filename none
        access_log none
        cache_log /dev/null
        netdb_filename none
        shutdown_lifetime 0 seconds
    """
    path = lab.write("squid.conf", config.encode())
    with lab.proxy(program("squid"), "-N", "-d1", "-n", f"t{lab.proxy_port}", "-f", path):
        lab.check(service)


def test_mitmproxy(lab):
    stream = lab.stream
    service = stream.start_web()
    addon = stream.command("mitm-addon").stdout.decode().strip()
    token = ashiato("token", "ingest").stdout.decode().strip()
    command = [program("mitmdump"), "-s", addon, "--proxyauth", "any"]
    command += ["--listen-host", "127.0.0.1", "-p", str(lab.proxy_port)]
    options = {
        "confdir": lab.folder,
        "ssl_verify_upstream_trusted_ca": lab.folder / "site-ca.pem",
        "ashiato_url": service.client.url,
        "ashiato_token": token,
    }
    command += [f"--set={name}={value}" for name, value in options.items()]
    refusal = subprocess.run([*command, "--set=ashiato_members="], capture_output=True, timeout=60)
    assert refusal.returncode != 0
    assert b"ashiato_members" in refusal.stdout + refusal.stderr
    with lab.proxy(*command):
        lab.check(service)
