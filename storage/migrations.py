"""The databases' schemas, as numbered steps. To change a schema, add the next step.

A released step keeps its name and its effect. It loses only the work that a later step discards.

RESULTS is for a file of results, DAYS for a worker's cache of `pages`, and MEMBERS for a file that
holds only members' records.
"""

from sqlite_utils import Database

from storage.database import Schema, execute_all

RESULTS = Schema("ashiato.results")
DAYS = Schema("ashiato.days")
MEMBERS = Schema("ashiato.members")

# A file of results has these tables too.
MEMBERS["001_changes"] = _MEMBER_TABLES = """
    create table member_changes (
        user_hash text, id text, is_published integer, record blob,
        primary key (user_hash, id)) without rowid;
    -- A purpose is null if the member never spoke of it.
    create table members (
        user_hash text primary key, version text, ads integer, research integer,
        revision integer) without rowid;
    create index members_by_revision on members (revision);
    create table member_position (id integer primary key, offset integer, time real)
"""

RESULTS["001_profiles_and_recommendations"] = """
    create table profiles (
        user_id text not null, day text not null, revision integer not null, stored_at real,
        is_followed integer, record text not null, primary key (user_id, day));
    create index idx_profiles_stored_at on profiles (stored_at);
    create table recommendations (
        user_id text not null, day text not null, revision integer not null, stored_at real,
        is_followed integer, record text not null, primary key (user_id, day));
    create index idx_recommendations_stored_at on recommendations (stored_at);
    create table positions (
        topic text, partition integer, offset integer, time real, primary key (topic, partition));
    create table moments (name text primary key, time real);
    create view interests as
        select user_id, day, cluster.key + 1 as rank,
            json_extract(cluster.value, '$.label') as label,
            json_extract(cluster.value, '$.weight') as weight,
            json_extract(cluster.value, '$.sensitive') as sensitive,
            json_array_length(cluster.value, '$.pages') as pages,
            (select json_group_array(json_extract(keyword.value, '$.term'))
             from json_each(cluster.value, '$.keywords') as keyword) as keywords
        from profiles, json_each(record, '$.clusters') as cluster
"""

RESULTS["002_panel"] = "create table items (id text primary key, title text)"

RESULTS["003_retention_and_passed_over"] = """
    create table retention (is_followed integer primary key, days real not null);
    create index own_profiles on profiles (stored_at) where not is_followed;
    create index own_recommendations on recommendations (stored_at) where not is_followed;
    -- Records of the topics that a release could not read, and when the last one arrived.
    create table passed_over (
        reader text, is_newer integer, records integer, time real,
        primary key (reader, is_newer))
"""

RESULTS["004_day_interests_and_current"] = """
    create table day_interests (
        user_id text, day text, revision integer, stored_at float, is_followed integer,
        record text, primary key (user_id, day));
    create index day_interests_by_age on day_interests (stored_at);
    create index own_day_interests on day_interests (stored_at) where not is_followed;
    -- day is that of its newest page.
    create table current_records (
        user_id text primary key, day text, holds_until float, is_followed integer,
        record text);
    create index current_by_day on current_records (day, user_id);
    create index current_by_end on current_records (holds_until)
"""

RESULTS["005_audiences_and_catalog"] = """
    -- Step 007 reads this table, and step 015 replaces it.
    create table panel_users (
        day text, user_id text, pages integer, catalog_version text,
        primary key (day, user_id)) without rowid;
    insert into panel_users select day, user_id, revision,
        ifnull(json_extract(record, '$.catalog_version'), '') from recommendations;
    insert into moments select 'first time that the topics had been read to their ends', time
        from moments where name = 'last time that the topics had been read to their ends';
    create table catalog (id integer primary key, head text, published_at real, packed blob)
"""

# This step made the view `all_interests`, which the next one drops.
RESULTS["006_interests_of_every_day"] = ""

RESULTS["007_renewals_and_derived_interests"] = """
    drop view if exists all_interests;
    -- Release 0.1 stored no interests of a day, so they are derived from its recommendation.
    alter table day_interests add is_derived integer not null default 0;
    insert into moments values ('start of an unfinished upgrade', 0);
    create table renewals (user_id text primary key, due_at real) without rowid;
    create index renewals_by_time on renewals (due_at);
    -- A written record was dropped when it was due. It is now served until it is renewed.
    insert into renewals select user_id, holds_until from current_records where not is_followed;
    update current_records
        set holds_until = 0 + strftime('%s', json_extract(record, '$.expires_at'))
        where not is_followed;
    replace into renewals select distinct user_id, min(1, ifnull(due_at, 1))
        from panel_users join day_interests using (user_id, day)
        left join renewals using (user_id)
        where not is_followed
        and catalog_version != (select json_extract(head, '$.version') from catalog)
"""

RESULTS["008_tastes"] = """
    create table tastes (
        user_id text primary key, holds_until float, is_followed integer, record blob);
    create index tastes_by_end on tastes (holds_until)
"""

# This step changed the table `panel_items`, which step 015 drops.
RESULTS["009_strengths"] = ""

RESULTS["010_floor"] = """
    create table matching (id integer primary key, min_strength real);
    alter table recommendations add has_old_floor integer not null default 0
"""

RESULTS["011_rules"] = """
    create table rules (kind text, id text, rule text, primary key (kind, id));
    create table rule_versions (kind text primary key, version text);
    alter table recommendations rename has_old_floor to must_match_again
"""

RESULTS["012_holdout"] = "create table experiment (id integer primary key, holdout real)"


@RESULTS(name="013_members")
def _results_013(database: Database) -> None:
    execute_all(database, _MEMBER_TABLES)
    (view,) = database.execute("select sql from sqlite_master where name = 'interests'").fetchone()
    statements = f"""
        create table user_hashes (user_hash text primary key, user_id text unique) without rowid;
        replace into moments values ('start of an unfinished upgrade', 0);
        create view withdrawn as
            select user_id, ads is not 0 as ads, research is not 0 as research
            from user_hashes join members using (user_hash) where ads = 0 or research = 0;
        drop view interests;
        {view} where not exists (
            select 1 from withdrawn where withdrawn.user_id = profiles.user_id and not research);
        -- A written day's interests with those that its member has removed since, if there are any.
        alter table day_interests add whole text
    """
    execute_all(database, statements)


@RESULTS(name="014_outcomes")
def _results_014(database: Database) -> None:
    statements = """
        create table outcomes (
            user_id text, time real, item_id text, kind text, outcome_id text, value real,
            is_followed integer, arrival real,
            primary key (user_id, time, item_id, kind, outcome_id, value, is_followed))
            without rowid;
        -- Each user's first arrival among the followed outcomes, and among the written ones.
        create table outcome_users (
            user_id text primary key, user_hash text unique, oldest_followed real,
            oldest_written real, is_tallied integer default 0, is_matched integer default 0)
            without rowid;
        create index outcome_users_followed on outcome_users (oldest_followed);
        create index outcome_users_written on outcome_users (oldest_written);
        create index outcome_users_untallied on outcome_users (user_id) where not is_tallied;
        create table outcome_matches (
            user_id text, day text, first_day text, version text, record blob,
            primary key (user_id, day));
        create table outcome_tallies (
            user_id text primary key, draw real, cells blob, responses blob, memberships blob);
        create table outcome_names (
            number integer primary key, item_id text, label text, unique (item_id, label));
        create table outcome_state (name text primary key, value text)
    """
    execute_all(database, statements)
    # A day's matches are made of the interests from `first_day` on, and of its own profile.
    changes = {
        "added": ("insert", "new", "true"),
        "changed": ("update of record", "new", "new.record != old.record"),
        "deleted": ("delete", "old", "true"),
    }
    for table, first_day in (("day_interests", "first_day"), ("profiles", "day")):
        for name, (event, row, condition) in changes.items():
            database.execute(
                f"""create trigger {table}_{name} after {event} on {table} when {condition} begin
                delete from outcome_matches
                    where user_id = {row}.user_id and {row}.day between {first_day} and day;
                update outcome_users set is_tallied = false, is_matched = false
                    where user_id = {row}.user_id;
                end"""
            )


RESULTS["015_panel_rows"] = """
    -- Only the files of earlier releases have the first five.
    drop table if exists panel_interests;
    drop table if exists panel_items;
    drop table if exists panel_days;
    drop table if exists themes;
    drop table if exists theme_terms;
    drop table panel_users;
    -- No number is used twice. draw decides whether the user is held out.
    create table panel_users (
        number integer primary key autoincrement, user_id text unique, draw real);
    create index panel_users_by_id on panel_users (user_id, draw);
    create table panel_departed (number integer primary key);
    create table panel_rows (
        day text, user integer, pages integer, catalog_version text, row text,
        primary key (day, user));
    create table panel_parts (
        day text, shard integer, version integer, users integer, pages integer,
        primary key (day, shard)) without rowid;
    create table panel_numbering as select abs(random() >> 1) as id;
    -- The rows are made from the records once the file is open.
    replace into moments values ('start of an unfinished upgrade', 0)
"""

DAYS["001_pages_and_days"] = """
    create table pages (
        user_id text, day text, event_id text, time real, digest text, page blob,
        primary key (user_id, day, event_id));
    create table days (
        user_id text, day text, is_open integer, first_arrival real, changed_offset integer,
        changed_at real, is_urgent integer default 0, catalog_version text default '',
        primary key (user_id, day));
    create index idx_days_is_open_day_catalog_version on days (is_open, day, catalog_version);
    create index idx_days_is_urgent on days (is_urgent);
    create index idx_days_first_arrival on days (first_arrival);
    create table interests (
        user_id text, day text, source text, interests blob, primary key (user_id, day));
    create table forgotten (user_hash text primary key, until real, is_scrubbed integer);
    create index idx_forgotten_is_scrubbed_until on forgotten (is_scrubbed, until);
    -- No user is every user, and no day is every day.
    create table close_requests (offset integer primary key, user_id text, day text);
    create index idx_close_requests_user_id on close_requests (user_id);
    create table staged (user_id text, day text, replay_id text, arrival real, entry blob);
    create index idx_staged_user_id_day on staged (user_id, day);
    create index idx_staged_arrival on staged (arrival);
    create table position (id integer primary key, offset integer, time real)
"""

DAYS["002_openings_and_profiles"] = """
    -- Of the first change that is not yet published.
    alter table days add opened_offset integer default 0;
    alter table days add opened_at real default 0;
    -- Only for a day at its limit of events.
    create table full_days (
        user_id text, day text, source text, profile blob, interests blob,
        primary key (user_id, day))
"""

DAYS["003_pages_by_time"] = "create index pages_by_time on pages (user_id, day, time, event_id)"

DAYS["004_packed_days"] = """
    create table packed_days (
        user_id text, day text, count integer, last_time real, pages blob,
        primary key (user_id, day));
    -- They only save work, and are compressed from here on.
    delete from interests;
    delete from full_days
"""

# The times of erased events that were dated after their erasure, as JSON.
DAYS["005_erased_times_ahead"] = "alter table forgotten add ahead text not null default '[]'"

DAYS["006_filters"] = "alter table days add filters text not null default ''"

DAYS["007_settings_version"] = "alter table days add settings_version text not null default ''"

DAYS["008_restrictions"] = "alter table days add restrictions text not null default ''"
