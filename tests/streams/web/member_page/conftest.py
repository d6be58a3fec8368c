import pytest

from tests.support import ICE, SHOES, VOLCANO, day_of, pipeline, results, yesterday
from tests.web import serving

USERS = [f"u{number}" for number in range(1, 10)]


@pytest.fixture(scope="session")
def catalog(tmp_path_factory):
    path = tmp_path_factory.mktemp("catalog") / "items.csv"
    path.write_text("id,title,keywords\ns1,Racer running shoes,running shoes\n")
    return path


@pytest.fixture(scope="session")
def days(catalog):
    """Each user has read on running shoes and ice cream, and one page on a volcano."""
    events = [
        each | {"title": f"Page {number}"}
        for user in USERS
        for number, each in enumerate(day_of(*SHOES, *ICE, VOLCANO, user=user, day=yesterday()))
    ]
    return results(events, pipeline(f"catalog={catalog}"))


@pytest.fixture(scope="session")
def client(tmp_path_factory, catalog, days):
    """A service without a broker. No two tests change the same user."""
    with serving(tmp_path_factory.mktemp("web"), days, f"catalog={catalog}") as client:
        yield client
