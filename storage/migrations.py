"""The schemas, as numbered steps. A released step never changes: add the next one."""

from sqlite_utils import Database, Migrations

RESULTS = Migrations("ashiato.results")
DAYS = Migrations("ashiato.days")
REPLAY = Migrations("ashiato.replay")


@RESULTS(name="001_profiles_and_recommendations")
def _results_001(database: Database) -> None:
    for table in ("profiles", "recommendations"):
        database.table(table).create(
            {"user_id": str, "day": str, "revision": int, "record": str},
            pk=("user_id", "day"),
            not_null={"user_id", "day", "revision", "record"},
        )
        database.table(table).create_index(["day"])
    database.create_view(
        "interests",
        """
        select user_id, day, cluster.key + 1 as rank,
            json_extract(cluster.value, '$.label') as label,
            json_extract(cluster.value, '$.weight') as weight,
            json_array_length(cluster.value, '$.pages') as pages,
            (select json_group_array(json_extract(keyword.value, '$.term'))
             from json_each(cluster.value, '$.keywords') as keyword) as keywords
        from profiles, json_each(record, '$.clusters') as cluster
        """,
    )


@DAYS(name="001_pages_and_days")
def _days_001(database: Database) -> None:
    database.table("pages").create(
        {"user_id": str, "day": str, "event_id": str, "time": float, "digest": str, "page": bytes},
        pk=("user_id", "day", "event_id"),
    )
    database.table("days").create(
        {
            "user_id": str,
            "day": str,
            "is_open": bool,
            "first_arrival": float,
            "changed_offset": int,
            "changed_at": float,
            "is_urgent": bool,
            "catalog_version": str,
        },
        pk=("user_id", "day"),
        defaults={"is_urgent": 0, "catalog_version": ""},
    )
    for columns in (["is_open", "day", "catalog_version"], ["is_urgent"], ["first_arrival"]):
        database.table("days").create_index(columns)
    database.table("interests").create(
        {"user_id": str, "day": str, "source": str, "interests": bytes}, pk=("user_id", "day")
    )
    database.table("forgotten").create(
        {"user_hash": str, "until": float, "is_scrubbed": bool}, pk="user_hash"
    )
    database.table("forgotten").create_index(["is_scrubbed", "until"])
    # No user is every user, and no day is every day.
    database.table("close_requests").create(
        {"offset": int, "user_id": str, "day": str}, pk="offset"
    )
    database.table("close_requests").create_index(["user_id"])
    database.table("staged").create(
        {"user_id": str, "day": str, "replay_id": str, "arrival": float, "entry": bytes}
    )
    database.table("staged").create_index(["user_id", "day"])
    database.table("staged").create_index(["arrival"])
    database.table("position").create({"id": int, "offset": int, "time": float}, pk="id")


@REPLAY(name="001_events")
def _replay_001(database: Database) -> None:
    database.table("events").create(
        {"user_id": str, "day": str, "event": str, "arrival": float, "entry": bytes},
        pk=("user_id", "day", "event"),
    )
