import uuid

import pytest

from streams.kafka.local_broker import local_broker
from tests.stream import Stream


@pytest.fixture(scope="session")
def bootstrap(tmp_path_factory):
    with local_broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker.bootstrap


@pytest.fixture
def stream(bootstrap, tmp_path):
    """Topics of the test's own, on the one real broker."""
    with Stream(bootstrap, f"t{uuid.uuid4().hex[:8]}.", tmp_path) as stream:
        yield stream
    for worker in stream.workers:
        print(worker.log.read_text())  # pytest shows this if the test failed.
