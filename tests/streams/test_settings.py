import os
from importlib.metadata import version

import pytest

from streams.errors import AshiatoError
from streams.settings import load_settings
from tests.support import pipeline


def test_the_command_line_wins_over_the_environment_and_that_over_the_file(tmp_path, monkeypatch):
    config = tmp_path / "ashiato.toml"
    config.write_text(
        'catalog = "items.csv"\n[day]\ntimezone = "UTC"\ngrace_seconds = 1\nsettle_seconds = 1'
    )
    monkeypatch.setenv("ASHIATO_DAY__GRACE_SECONDS", "2")
    monkeypatch.setenv("ASHIATO_DAY__SETTLE_SECONDS", "2")
    monkeypatch.setenv("ASHIATO_PORT", "set by someone else")
    settings = load_settings(config, ["day.settle_seconds=3"])
    day = settings.day
    assert (day.timezone.key, day.grace_seconds, day.settle_seconds) == ("UTC", 2, 3)
    assert settings.catalog == tmp_path / "items.csv"


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("clustering.treshold=1", "did you mean clustering.threshold"),
        ("clustering.threshold=2", "clustering.threshold cannot be '2': it should be less"),
        ("clustering.threshold=nan", "clustering.threshold cannot be 'nan'"),
        ("clustering.linkage=ward", "'single', 'complete' or 'average'"),
        ("day.timezone=Mars/Olympus", "a name like Europe/Paris"),
        ("day.timezone=Asia", "a name like Europe/Paris"),
        ("kafka.bootstrap=localhost", "HOST:PORT"),
        ("processes", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_says_what_to_change(assignment, message):
    with pytest.raises(AshiatoError, match=message):
        load_settings(None, [assignment])


def test_the_settings_version_follows_what_shapes_results_and_nothing_else(tmp_path):
    def version(name, words, *others):
        (tmp_path / name).write_text(words)
        return pipeline(f"text.ng_words={tmp_path / name}", *others).settings_version

    assert version("a", "x\ny") == version("b", "y\nx\n", "processes=7", "day.grace_seconds=0")
    assert version("a", "x") != version("a", "y")
    assert version("a", "x") != version("a", "x", "clustering.threshold=0.2")


def test_the_settings_version_changes_with_a_library_that_shapes_results(monkeypatch):
    before = pipeline().settings_version
    newer = {"resiliparse": "99"}
    monkeypatch.setattr(
        "streams.stages.pipeline.version", lambda name: newer.get(name) or version(name)
    )
    assert pipeline().settings_version != before


def test_the_pool_is_as_large_as_the_cores_that_the_process_may_use():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert load_settings(None, []).processes == 1
    finally:
        os.sched_setaffinity(0, cores)
