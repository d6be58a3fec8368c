"""Rules reach the topic, the pool, a file and a backup, whatever they mean."""

from contextlib import closing

import pytest

from streams.errors import AshiatoError
from streams.installation.enrolment import enrol
from streams.installation.rules import RulesTopic
from streams.pool.pool import Pool
from streams.records.rules import MAX_RULE_BYTES, NO_RULES
from streams.results.database import ResultsDatabase
from tests.streams.admin.in_process import QuickStream
from tests.support import pipeline

TWO = NO_RULES.changed("segment", {"a": "1", "b": "2"}).changed("weights", {"w/1": "3"})


def change(stream, kind, changes):
    return stream.use(lambda broker: RulesTopic(broker).change(kind, changes))


def held(stream):
    return stream.use(lambda broker: RulesTopic(broker).refresh()).texts


def test_a_change_touches_only_its_own_rules_and_version():
    changed = TWO.changed("segment", {"a": None, "c": "4"})
    assert changed.texts == {"segment": {"b": "2", "c": "4"}, "weights": {"w/1": "3"}}
    assert changed.version("weights") == TWO.version("weights")
    assert changed.version("segment") != TWO.version("segment")
    assert TWO.changes_to("segment", changed.of_kind("segment")) == {"a": None, "c": "4"}
    assert TWO.changed("weights", {"w/1": None}).version("weights") is None


def test_a_rule_that_no_topic_would_take_is_refused():
    with pytest.raises(AshiatoError, match="the weights w is over"):
        NO_RULES.changed("weights", {"w": "x" * (MAX_RULE_BYTES + 1)})


def rules_in(pipeline):
    return pipeline.rules


def test_a_process_of_the_pool_gets_new_rules():
    with Pool(pipeline("processes=1")) as pool:
        assert pool.submit(rules_in).result() == NO_RULES
        pool.pipeline = pool.pipeline.with_inputs(rules=TWO)
        assert pool.submit(rules_in).result() == TWO


def test_a_file_keeps_the_kinds_that_it_is_not_given(tmp_path):
    with closing(ResultsDatabase.open(tmp_path / "results.db")) as database:
        database.put_rules(TWO)
        database.put_rules(NO_RULES.changed("segment", {"c": "4"}))
        assert database.rules().texts == {"segment": {"c": "4"}, "weights": {"w/1": "3"}}


def test_a_restore_brings_back_lost_rules_but_not_deleted_ones(stream, tmp_path):
    stream, backup = QuickStream.of(stream), tmp_path / "backup.gz"
    stream.use(lambda broker: enrol(broker, stream.settings))
    for kind, texts in TWO.texts.items():
        change(stream, kind, texts)
    stream.command("backup", backup)
    change(stream, "segment", {"a": None, "b": None})
    stream.command("restore", backup, "--yes")
    assert held(stream) == {"segment": {}, "weights": {"w/1": "3"}}
    stream.delete_topics("rules")
    assert "have lost" in stream.command("backup", backup, status=2).stderr
    stream.command("restore", backup, "--yes")
    assert held(stream) == TWO.texts
