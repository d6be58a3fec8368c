"""Draws the pages on one user, and the one that only shows a user their own interests."""

from collections import Counter
from datetime import date

from fastapi import APIRouter, Request, Response

from clustering.privacy.urls import split_url
from storage.window.pages import DayKey
from streams.records.results import Cluster, ClusterPage, CurrentRecord, Profile
from streams.results.database import ResultsDatabase
from streams.results.history import courses, recent_since
from streams.results.lookup import look_up
from streams.results.panel.period import Asked
from streams.web.asking import ThePanel
from streams.web.dashboard.rendering import PAGE_ROWS, PageNumber, TheView, View, paged
from streams.web.dashboard.timeline import sittings, timeline
from streams.web.member_page.tickets import public_url
from streams.web.spreadsheet import csv_response
from streams.web.state import TheDatabase, TheState, allow

_DAYS_SHOWN = 28
_CLUSTERS_SHOWN = 15
_SITTINGS_TOLD = 3
_VIEWER_ITEMS = 12
_ANALYST = [allow("analyst")]

router = APIRouter()


@router.get("/users", dependencies=_ANALYST)
def users(
    view: TheView, database: TheDatabase, q: str = "", after: str = "", open: bool = False
) -> Response:
    """List the users, each with their latest interests.

    With `open`, list those with an open day.
    """
    part = q.strip()
    if view.wants_csv:
        everyone = database.results.users("", -1, part)
        return csv_response(f"all users {part}", ["user_id", "days", "last_day"], everyone)
    closed = {row[0]: row for row in database.results.users(after, PAGE_ROWS + 1, part)}
    up_to = max(closed) if len(closed) > PAGE_ROWS and not open else None
    open_days = database.current.open_days(after, PAGE_ROWS + 1, part, up_to)
    user_ids = sorted(open_days if open else closed.keys() | open_days.keys())
    shown = []
    for user_id in user_ids[:PAGE_ROWS]:
        days = len(closed_days := database.results.days(user_id))
        last = max(closed_days, default="")
        if today := _so_far(database, user_id) if user_id in open_days else None:
            labels = [each.label for each in today.interests]
        else:
            labels = [e["label"] for e in database.panel.day(DayKey(user_id, last))["interests"]]
        shown.append((user_id, days, open_days.get(user_id, last), today is not None, labels[:4]))
    following = shown[-1][0] if len(user_ids) > PAGE_ROWS else None
    return view.render("users", rows=shown, query=q, after=after, following=following, open=open)


@router.get("/user", dependencies=_ANALYST)
def user(
    request: Request,
    view: TheView,
    state: TheState,
    database: TheDatabase,
    id: str,
    until: date = date.max,
    page: PageNumber = 1,
) -> Response:
    """Show a user's interests over the days up to `until`, and today's so far."""
    pages = database.results.days(id)
    before = [day for day in pages if day <= str(until)]
    days, is_latest = before[-_DAYS_SHOWN:], len(before) == len(pages)
    today = _so_far(database, id) if is_latest else None
    if not (days or today):
        raise view.refusal(404, "no_such_user")
    stored = database.day_interests(id, days[0], days[-1]) if days else []
    # The week ends with the panel's newest day: the user's own may be long past.
    known = map(date.fromisoformat, [*database.panel.days(), *days])
    week_end = min(until, max(known, default=until))
    shares = database.results.shares(id, days[0], days[-1]) if days else {}
    interests = courses(stored, shares, since := recent_since(week_end))
    if view.wants_csv:
        rows = ((c.label, c.status, *(c.shares.get(day, "") for day in days)) for c in interests)
        name = f"interests over time {id} {' to '.join(days[:1] + days[-1:])}"
        return csv_response(name, ["interest", "status", *days], rows)
    return view.render(
        "user",
        user_id=id,
        days={day: pages[day] for day in days},
        today=today,
        has_catalog=bool(database.catalog_head()[0].version),
        since=since,
        week_end=week_end,
        earlier=before[-_DAYS_SHOWN - 1] if len(before) > _DAYS_SHOWN else None,
        is_latest=is_latest,
        paging=paged([each for each in interests if not each.is_one_off], page),
        one_offs=[each for each in interests if each.is_one_off],
        viewer_link=f"{public_url(state.settings, request)}/view/{state.access.link(id)}",
    )


@router.get("/day", dependencies=_ANALYST)
def day(
    view: TheView, state: TheState, panel: ThePanel, user: str, day: date, page: PageNumber = 1
) -> Response:
    """Show one user's day: its timeline, its interests and its recommended items."""
    profile = _profile(view, database := panel.database, user, day)
    if view.wants_csv:
        return _pages_as_csv(profile, profile.clusters, "")
    recommendations = database.recommendations(user, str(day), str(day))
    days = list(database.results.days(user))
    link_range = {}
    if not panel.period.first <= day <= panel.period.last:
        # Links to an item, a keyword or a category must lead to a range that has this day.
        panel = state.panel(database, Asked(last=day))
        link_range = {"from_": panel.period.first, "to": day}
    return view.render(
        "day",
        profile=profile,
        panel=panel,
        link_range=link_range,
        shared=panel.shared([k.term for each in profile.clusters for k in each.keywords]),
        timeline=timeline(profile.clusters),
        paging=paged(list(enumerate(profile.clusters)), page, _CLUSTERS_SHOWN),
        clusters_shown=_CLUSTERS_SHOWN,
        summary=lambda cluster: _summary(view, cluster),
        recommendation=recommendations[0] if recommendations else None,
        skipped=Counter(each.reason for each in profile.skipped),
        previous=max((each for each in days if each < str(day)), default=None),
        following=min((each for each in days if each > str(day)), default=None),
    )


@router.get("/day/pages", dependencies=_ANALYST)
def pages_of_interest(
    view: TheView,
    database: TheDatabase,
    user: str,
    day: date,
    rank: PageNumber,
    page: PageNumber = 1,
) -> Response:
    """List all pages of one of a day's interests."""
    profile = _profile(view, database, user, day)
    if not (clusters := profile.clusters[rank - 1 : rank]):
        raise view.refusal(404, "no_such_day")
    if view.wants_csv:
        return _pages_as_csv(profile, clusters, clusters[0].label)
    shown = paged(clusters[0].pages, page)
    return view.render("pages", profile=profile, cluster=clusters[0], paging=shown)


@router.get("/view/{link}")
def viewer(view: TheView, state: TheState, database: TheDatabase, link: str) -> Response:
    """Show a user their own current interests and items. The signed link is all that it needs.

    An analyst makes that link and can open it. So it changes nothing, and has the analyst's view.
    """
    if (user_id := state.access.user_of_link(link)) is None:
        raise view.refusal(403, "bad_link")
    return view.render("viewer", answer=look_up(database, user_id, _VIEWER_ITEMS))


def _so_far(database: ResultsDatabase, user_id: str) -> CurrentRecord | None:
    """Return the current record with only its newest day's interests, if that day is open."""
    if (record := database.current_record(user_id)) is None:
        return None
    day = record.as_of.date()
    published = database.day_interests(user_id, str(day), str(day))
    if any(each.newest and each.newest >= record.as_of for each in published):
        return None
    interests = [each for each in record.interests if each.last_day == day]
    labels = {each.label for each in interests}
    items = [item for item in record.items if item.interest in labels]
    return record.model_copy(update={"interests": interests, "items": items})


def _profile(view: View, database: ResultsDatabase, user_id: str, day: date) -> Profile:
    if not (profiles := database.profiles(user_id, str(day), str(day))):
        raise view.refusal(404, "no_such_day")
    return profiles[0]


def _summary(view: View, cluster: Cluster) -> str:
    """Return a sentence on how many pages a cluster has, about what, when and from where."""
    times = [
        "–".join(dict.fromkeys(f"{page.timestamp:%H:%M}" for page in (sitting[0], sitting[-1])))
        for sitting in sittings(cluster.pages)
    ]
    when = view.text("comma").join(times)
    if len(times) > _SITTINGS_TOLD:
        when = view.text("sittings", n=len(times), first=times[0][:5], last=times[-1][-5:])
    terms = [keyword.term for keyword in cluster.keywords[:3]]
    summary = view.text(
        "summary" if terms else "summary_hidden",
        n=len(cluster.pages),
        terms=view.text("comma").join(terms),
        when=when,
    )
    if not (sites := Counter(split_url(page.url).host for page in cluster.pages if page.url)):
        return summary
    ((site, pages),) = sites.most_common(1)
    if pages * 2 <= len(cluster.pages) and len(sites) > 1:
        return summary + view.text("summary_sites", n=len(sites))
    is_only = pages == len(cluster.pages)
    return summary + view.text("summary_site" if is_only else "summary_most", site=site, n=pages)


def _pages_as_csv(profile: Profile, clusters: list[Cluster], label: str) -> Response:
    def cells(cluster: Cluster, page: ClusterPage) -> list[object]:
        visit = profile.user_id, f"{page.timestamp:%Y-%m-%d %H:%M:%S}"
        interest = cluster.label, cluster.weight, int(cluster.sensitive)
        return [*visit, *interest, page.role, page.title, page.url]

    rows = (cells(cluster, page) for cluster in clusters for page in cluster.pages)
    columns = ["user_id", "time", "interest", "weight", "sensitive", "role", "title", "url"]
    return csv_response(f"pages {profile.user_id} {profile.day} {label}", columns, rows)
