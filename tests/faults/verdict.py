"""What must hold at the end of a fault run."""

import gzip
import json
import os
from collections import Counter
from contextlib import closing, suppress
from datetime import UTC, datetime

from streams.cli.given_consent import given_members
from streams.cli.output.terminal import Rejections
from streams.cli.rule_files import load_pipeline
from streams.files.events import EventFiles
from streams.pool.pool import Pool
from streams.run import Run
from streams.stages.selection import Selection
from tests.faults.people import PAUSED_WORD
from tests.outcomes import counts
from tests.support import eventually, files_holding, json_lines, write_events

# A member needs these purposes to have anything in these topics.
PURPOSES = {"profiles": "research", "recommendations": "ads", "current": "ads", "tastes": "ads"}


class Verdict:
    def __init__(self, harness):
        self.harness, self.stream, self.people = harness, harness.stream, harness.people
        self.erased, self.folder = harness.erased, harness.folder
        kept = [each for each in harness.traffic.sent if each["user_id"] not in self.erased]
        self.users = {each["user_id"] for each in kept}
        self.events = write_events(self.folder / "kept.jsonl", kept)
        self.consent = self.folder / "consent.jsonl"

    def check(self):
        """Return the numbers of days, current records and outcomes that were checked."""
        self.no_change_was_lost()
        days, users = self.topics_equal_run()
        self.nothing_withdrawn_is_left()
        self.web_service_has_the_current_records()
        outcomes = self.outcomes_count_once()
        self.nothing_erased_is_left()
        self.bad_records_are_named()
        return days, users, outcomes

    def no_change_was_lost(self):
        people = self.people
        stored = {each["id"]: each for each in people.call("GET", "/v1/segments")}
        assert stored.keys() == people.segments.keys()
        assert all(stored[id].items() >= each.items() for id, each in people.segments.items())
        assert {each["id"] for each in people.call("GET", "/v1/rejections")} == {*people.rejections}
        assert self.stream.command("learn", "--show").stdout == people.weights
        for user in self.users & {*people.purposes, *people.preferences}:
            consent = people.call("GET", f"/v1/users/{user}/consent")
            assert consent["purposes"] == people.purposes[user]
            preferences = people.call("GET", f"/v1/users/{user}/preferences")
            assert preferences.items() >= people.preferences[user].items()

    def topics_equal_run(self):
        stream = self.stream
        eventually(lambda: not any(stream.status().lag.values()), 300)
        self.consent.write_bytes(stream.command("consent", "export").stdout)
        days = {topic: self.run(topic) for topic in ("profiles", "recommendations")}
        # The days that are over must close by themselves. Today's are still open.
        last_day = str(self.harness.traffic.day)
        over = {t: {line for line in days[t] if json.loads(line)["day"] <= last_day} for t in days}
        assert all(over.values())
        self.settle(over, exactly=False)
        # Forked workers all hash strings alike, which would hide a result that depends on that.
        records = self.run("current", "--at", "now", env=os.environ | {"PYTHONHASHSEED": "random"})
        assert any(json.loads(each).get("segments") for each in records)
        self.settle(current := {"current": records, "tastes": self.tastes()})
        assert len(current["tastes"]) == len(records)
        stream.command("close")
        self.settle(days | current)
        return len(days["profiles"]), len(records)

    def nothing_withdrawn_is_left(self):
        for topic, purpose in PURPOSES.items():
            for record in json_lines(b"\n".join(self.stream.last(topic))):
                assert purpose in self.people.purposes[record["user_id"]], (topic, record)
                if purpose == "ads" and topic != "tastes":
                    self.has_nothing_removed(record)
        for topic in ("pages", *PURPOSES):
            assert not any(PAUSED_WORD.encode() in each for each in self.stream.last(topic))

    def has_nothing_removed(self, record):
        removed = self.people.preferences[record["user_id"]]
        for interest in record["interests"]:
            assert interest["label"] not in removed.get("blocked_interests", ()), record
            categories = {each["id"] for each in interest["categories"]}
            assert categories.isdisjoint(removed.get("blocked_categories", ())), record

    def web_service_has_the_current_records(self):
        records = {each["user_id"]: each for each in map(json.loads, self.stream.last("current"))}

        def is_served(user):
            served = self.web_json(f"/v1/users/{user}/recommendations", role="ads")
            record = records.get(user, {})
            return all(served[part] == record.get(part, []) for part in ("items", "segments"))

        eventually(lambda: all(map(is_served, self.users | self.erased)))

    def outcomes_count_once(self):
        people = self.people
        sent = self.harness.traffic.outcomes
        allowed = {each["user_id"] for each in sent} - self.erased - people.ever_without_ads
        counted = {user for user in allowed if "research" in people.purposes[user]}
        distinct = {tuple(each.values()) for each in sent if each["user_id"] in counted}
        kinds = Counter(kind for _, _, kind, _ in distinct)
        users = len({user for user, *_ in distinct})
        expected = (kinds["impression"], kinds["click"], kinds["conversion"], users)
        from_topics = json.loads(self.stream.command("report", "--json").stdout)
        assert counts(from_topics) == expected
        # The service that ran through the faults has every row that a fresh reading has.
        with suppress(AssertionError):
            eventually(lambda: self.web_json("/v1/report") == from_topics)
        assert self.web_json("/v1/report") == from_topics
        return len(distinct)

    def nothing_erased_is_left(self):
        homes = [self.folder / "web", *(worker.home for worker in self.harness.running)]
        for user in self.erased:
            eventually(lambda: not any(files_holding(home, user) for home in homes))  # noqa: B023
        if self.harness.backups:
            self.harness.back_up()
            with gzip.open(self.harness.backups[-1]) as lines:
                assert not self.erased & {json.loads(line).get("user_id") for line in lines}

    def bad_records_are_named(self):
        failures = [json.loads(value) for _, value in self.stream.messages("failed")]
        named = {(failure["partition"], failure["offset"]) for failure in failures}
        assert named == {(record.partition, record.offset) for record in self.harness.bad_records}

    def run(self, topic, *more, **options):
        """The lines that `run` prints, given the changes that were acknowledged."""
        segments = [each | {"id": id} for id, each in self.people.segments.items()]
        rejections = list(self.people.rejections.values())
        (segments_file := self.folder / "segments.json").write_text(json.dumps(segments))
        (rejections_file := self.folder / "rejections.json").write_text(json.dumps(rejections))
        (weights_file := self.folder / "weights.json").write_bytes(self.people.weights)
        inputs = ["--consent", self.consent, "--rejections", rejections_file]
        inputs += ["--weights", weights_file, f"--set=segments={segments_file}"]
        words = ["run", self.events, "--json", "--emit", topic, *inputs, *more]
        return set(self.stream.command(*words, **options).stdout.splitlines())

    def tastes(self):
        """No command prints them, so they are taken from a run in this process."""
        settings, rejections = self.stream.settings, Rejections()
        pipeline = load_pipeline(settings, None, self.folder / "rejections.json")
        with (
            Pool(pipeline) as pool,
            given_members(settings, [str(self.consent)]) as members,
            closing(Run(pool, rejections, members)) as job,
        ):
            lines = EventFiles([str(self.events)], None).lines(lambda _: None, rejections)
            job.read(lines, Selection())
            return {taste for _, taste in job.tastes(self.users, datetime.now(UTC)) if taste}

    def web_json(self, path, **options):
        return self.people.web.client.json(path, **options)

    def settle(self, expected, *, exactly=True):
        def wrong():
            differ = set.symmetric_difference if exactly else set.difference
            return {t: differ(expected[t], self.stream.last(t)) for t in expected}

        with suppress(AssertionError):
            eventually(lambda: not any(wrong().values()), 300)
        differing = {t: (len(lines), sorted(lines)[:2]) for t, lines in wrong().items() if lines}
        assert not differing, f"records that differ from `run`: {differing}"
