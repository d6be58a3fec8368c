import pytest

from tests.segments.readers import demo_results
from tests.web import serving


@pytest.fixture(scope="module")
def demo_service(tmp_path_factory):
    """One service on the demo's days. A test deletes the segments that it has saved."""
    folder = tmp_path_factory.mktemp("segments")
    with serving(folder, demo_results(), "processes=1", "web.min_users=1") as client:
        yield client


@pytest.fixture
def client(demo_service):
    yield demo_service
    for segment in demo_service.json("/v1/segments"):
        demo_service.call("DELETE", f"/v1/segments/{segment['id']}")
