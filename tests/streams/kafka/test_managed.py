"""Apache Kafka, as strict as a managed service: a policy on topics, OAuth, and access rules."""

import json
import random
import re
import subprocess
import time
from base64 import b64decode, b64encode, urlsafe_b64encode
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from typing import get_args

import pytest
from confluent_kafka import admin

from streams.kafka.broker import Topic
from streams.kafka.configs import wanted_config
from streams.kafka.local.broker import local_broker
from streams.kafka.local.java import kafka_command
from tests.programs import program
from tests.stream import Stream
from tests.support import (
    ICE,
    ROOT,
    SHOES,
    ashiato,
    day_of,
    encode,
    event,
    eventually,
    write_events,
    yesterday,
)

pytestmark = pytest.mark.programs

SECURITY = "org.apache.kafka.common.security"
PROPERTIES = {
    "create.topic.policy.class.name": "Strict",
    "alter.config.policy.class.name": "Strict",
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:root;User:ANONYMOUS",
    "listener.security.protocol.map": "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
    "inter.broker.listener.name": "PLAINTEXT",
    "sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER",
    "sasl.mechanism.inter.broker.protocol": "PLAIN",
    "listener.name.plaintext.plain.sasl.jaas.config": (
        f'{SECURITY}.plain.PlainLoginModule required username="root" password="x" user_root="x";'
    ),
    "listener.name.plaintext.oauthbearer.sasl.jaas.config": (
        f"{SECURITY}.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="root";'
    ),
}


def token_of(name):
    parts = {"alg": "none"}, {"sub": name, "iat": time.time() - 5, "exp": time.time() + 3600}
    return "".join(urlsafe_b64encode(encode(part)).decode().rstrip("=") + "." for part in parts)


class Issuer(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"]))
        name, secret = b64decode(self.headers["Authorization"][6:]).decode().split(":")
        is_right = (secret, form) == ("s%26cret", b"grant_type=client_credentials")
        self.send_response(200 if is_right else 401)
        self.end_headers()
        self.wfile.write(encode({"access_token": token_of(name), "expires_in": 2}))

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def managed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("managed")
    source, jars = Path(__file__).with_name("Strict.java"), kafka_command()[-1]
    subprocess.run([program("javac"), "-proc:none", "-cp", jars, "-d", folder, source], check=True)
    with (
        local_broker(folder / "kafka", 0, PROPERTIES, plugins=[folder]) as broker,
        HTTPServer(("127.0.0.1", 0), Issuer) as issuer,
    ):
        Thread(target=issuer.serve_forever, daemon=True).start()
        login = {"sasl.mechanism": "PLAIN", "sasl.username": "root", "sasl.password": "x"}
        address = {"bootstrap.servers": broker.bootstrap, "security.protocol": "SASL_PLAINTEXT"}
        login["log_level"] = 0  # It outlives the broker.
        yield broker, f"http://127.0.0.1:{issuer.server_port}/", admin.AdminClient(address | login)
        issuer.shutdown()


def stream_on(managed, prefix, folder, role="worker"):
    stream = Stream(managed[0].bootstrap, prefix, folder)
    stream.set("kafka.sasl_mechanism=OAUTHBEARER", f"kafka.oauth_url={managed[1]}")
    stream.set(f"kafka.sasl_username={role}", "kafka.sasl_password=s&cret")
    return stream


def grant(managed, prefix, *, but=()):
    """The rights that the docs list. A role is known by its first word."""
    docs = (ROOT / "docs/kafka.md").read_text(encoding="utf-8")
    rules = []
    row = r"^\| `([\w.]+).*?\| (Topic|Group|Transactional id) `ashiato\.(.*?)` \| (.*) \|$"
    for role, kind, name, rights in re.findall(row, docs, re.M):
        pattern = "PREFIXED" if name.endswith("*") else "LITERAL"
        resource = kind.upper().replace(" ", "_"), prefix + name.removesuffix("*"), pattern
        for right in set(rights.split(", ")) - set(but):
            operation = re.sub("(?<=[a-z])C", "_C", right).upper()
            rules.append(admin.AclBinding(*resource, f"User:{role}", "*", operation, "ALLOW"))
    assert len(rules) > 10
    for done in managed[2].create_acls(rules).values():
        done.result()


def test_each_role_works_with_its_listed_rights_and_the_costs_are_said_once(managed, tmp_path):
    grant(managed, "m.")
    (token := tmp_path / "token").write_text(token_of("icap"))
    noise = b64encode(random.Random(0).randbytes(9 * 2**20)).decode()
    events, large = day_of(*ICE, *SHOES, day=yesterday()), event(body_base64=noise)
    with stream_on(managed, "m.", tmp_path) as stream:
        worker = stream.ready(stream.start_worker("day.settle_seconds=0", "day.grace_seconds=0"))
        (costs,) = re.findall("Within the broker's limits, (.*)", worker.log.read_text())
        assert re.findall(r"8 MiB|168 hours|until they expire", costs) == [
            *("8 MiB", "168 hours", "until they expire")
        ]
        proxy = stream.options(f"kafka.oauth_token_file={token}")
        path = write_events(tmp_path / "events.jsonl", [*events[:3], large])
        said = ashiato("send", path, *proxy, status=1).stderr
        assert "larger than the broker allows\n3 events sent" in said
        assert "refuses access" in ashiato("tail", "browse", *proxy, status=2).stderr

        web = stream.start_web("kafka.sasl_username=web").client
        receipt = json.loads(web.call("POST", "/v1/events", encode([large, *events[3:]])).body)
        assert (receipt["accepted"], receipt["rejected"][0]["reason"]) == (2, "too_large")
        stream.settles_on(events)
        small = stream.start_web(
            "kafka.sasl_username=web.only_current",
            "web.only_current=true",
            f"data_dir={tmp_path / 'small'}",
        ).client
        eventually(lambda: small.json("/v1/users/u1/recommendations")["interests"])
        assert web.call("PUT", "/v1/catalog", b"id,title\na,Shoes").status == 200
        erasure = json.loads(web.call("DELETE", "/v1/users/u1").body)
        until = datetime.fromisoformat(erasure["results_until"])
        assert until - datetime.now(until.tzinfo) > timedelta(27)
        eventually(lambda: not small.json("/v1/users/u1/recommendations")["interests"])

        stream.set("kafka.sasl_password=wrong")
        assert "oauth_url gives no token (status 401)" in stream.command("status", status=2).stderr


def test_records_expire_on_time_although_segments_last_a_week(managed, tmp_path):
    grant(managed, "short.")
    with stream_on(managed, "short.", tmp_path) as stream:
        stream.set("raw_retention_days=0.00006")
        stream.ready(stream.start_worker())
        stream.produce([event(ICE[0])])
        assert stream.config("browse")["segment.ms"] == "604800000"
        eventually(lambda: not stream.messages("browse"))


def test_an_operators_topics_are_used_only_if_they_keep_the_promises(managed, tmp_path):
    def make(topic, **changes):
        config = wanted_config(stream.settings, topic).needs | changes
        new = admin.NewTopic(f"own.{topic}", 3, config=config)
        managed[2].create_topics([new])[new.topic].result()

    def refusal():
        return stream.command("worker", status=2).stderr

    grant(managed, "own.", but=["Create", "AlterConfigs", "Delete"])
    with stream_on(managed, "own.", tmp_path) as stream:
        assert "cannot create the topic own." in refusal()
        for topic in get_args(Topic):
            make(topic, **({"cleanup.policy": "delete"} if topic == "blocked" else {}))
        assert "(or the right to delete its records)" in refusal()
        grant(managed, "own.", but=["Create", "AlterConfigs"])
        assert re.search("topic own.blocked .* needs cleanup.policy=compact", refusal())
        setting = {"incremental_operation": admin.AlterConfigOpType.SET}
        change = admin.ConfigEntry("cleanup.policy", "compact", **setting)
        resource = admin.ConfigResource("topic", "own.blocked", incremental_configs=[change])
        for done in managed[2].incremental_alter_configs([resource]).values():
            done.result()
        worker = stream.start_worker("day.settle_seconds=0")
        stream.produce(events := day_of(*ICE))
        stream.settles_on(events)
        assert "events of over 1 MiB" in worker.log.read_text()
