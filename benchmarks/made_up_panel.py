"""A seeded panel of any size, whose tables are filled directly.

Only the first users' days are stored as records, as a service would store them. The others are
written straight into the columns, since storing 2.8 million days would take over an hour.
"""

import json
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import accumulate, chain

import numpy as np

from benchmarks.made_up import Words
from clustering.interests.interest import Interest, Keyword
from clustering.meaning.encoder import DIMENSIONS
from clustering.meaning.spaces import as_vectors
from clustering.meaning.taxonomy import Category, branch, is_special, lineage, taxonomy
from storage.database import columns_folder
from storage.results.column_tables import TABLES, connect, write_parquet, write_tables
from storage.results.columns import seal
from storage.results.panel import SHARD_USERS, Part
from storage.results.records import FOLLOWED
from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.pool.day_jobs import merge_user
from streams.records.results import PublicInterest, RecommendedItem
from streams.records.segment import Segment, as_rules
from streams.results.counting import row_of
from streams.results.database import ResultsDatabase
from streams.stages.holdout import draw_of
from tests.support import ICE, SHOES, day_of, pipeline, results, yesterday

DAYS = 28
SUBJECTS = 5000
# A subject is read in this many ways, under one of four labels.
VARIANTS = 12
# A user reads three of their own twelve subjects a day, and one that anybody might.
OWN_SUBJECTS = 12
# So many users' days are stored as records. Theirs have most pages, so they stand for the themes.
RECORDED_USERS = 200
# So many users are made up. A larger panel has copies of them, each lot in a shard of its own.
LOT = 100_000
SEGMENTS = 1000


class Days:
    """Makes up days. Some subjects are far more popular than others."""

    def __init__(self):
        self.words = Words()
        self.rng, self._noise = self.words.rng, np.random.default_rng(0)
        (self._sample,) = results(day_of(*ICE, *SHOES, day=yesterday()))
        self._popularity = list(accumulate(1 / (rank + 3) for rank in range(SUBJECTS)))
        self._terms = [self.rng.sample(self.words.words, 14) for _ in range(SUBJECTS)]
        self._centres = self._noise.normal(size=(SUBJECTS, DIMENSIONS))
        ordinary = [id for id in taxonomy() if not any(map(is_special, lineage(id)))]
        leaves = [id for id in ordinary if len(branch(id)) == 1]
        self._categories = [self.rng.sample(leaves, 1 + n % 2) for n in range(SUBJECTS)]
        self._items = [
            [Item(id=f"c{n}-{k}", title=" ".join(terms[:3])) for k in range(n % 4)]
            for n, terms in enumerate(self._terms)
        ]
        self.catalog = Catalog(chain.from_iterable(self._items))

    def popular(self, count):
        return self.rng.choices(range(SUBJECTS), cum_weights=self._popularity, k=count)

    def subjects(self, own):
        return {*self.rng.sample(own, 3), *self.popular(1)}

    def records(self, user_id, age, subjects, pages=40):
        """A day's profile, recommendation and interests."""
        read = {(each := self._interest(n)).label: (n, each) for n in subjects}
        offer = {"url": "", "score": 0.2, "start": None, "end": None}
        made = {
            "user_id": user_id,
            "day": self._sample.profile.day - timedelta(age),
            "pages": pages,
            "catalog_version": self.catalog.version,
            "unmatched": [label for label, (n, _) in read.items() if not self._items[n]],
            "items": [
                RecommendedItem(
                    id=item.id,
                    title=item.title,
                    interest=label,
                    matched=[label],
                    strength=round(self.rng.uniform(0.4, 1), 4),
                    **offer,
                )
                for label, (n, _) in read.items()
                for item in self._items[n]
            ],
        }
        interests = [each for _, each in read.values()]
        profile, recommendation, whole = (
            record.model_copy(update={name: made[name] for name in made if name in vars(record)})
            for record in self._sample
        )
        public = list(map(PublicInterest.model_validate, interests))
        recommendation = recommendation.model_copy(update={"interests": public})
        return profile, recommendation, whole.model_copy(update={"interests": interests})

    def _interest(self, subject):
        own = self._terms[subject]
        terms = self.rng.sample(own[:4], 3) + self.rng.sample(own[4:], 4) + self.words.draw(1)
        vector = self._centres[subject] + 0.7 * self._noise.normal(size=DIMENSIONS)
        return Interest(
            label=terms[0],
            weight=0.25,
            keywords=[Keyword(term=t, weight=0.85**n, stems=t) for n, t in enumerate(terms)],
            categories=[Category.of(id, 0.5) for id in self._categories[subject]],
            vector=as_vectors(vector).tolist(),
            words=dict.fromkeys(own + self.words.draw(46), 0.129),
            language="en",
            shopping_share=self.rng.random() / 2,
        )

    def pieces(self, subject):
        """One way to read a subject: its interest and its offers, as the JSON of a panel's row."""
        _, recommendation, whole = self.records("", 0, [subject], pages=self.rng.randint(4, 24))
        row = row_of(recommendation, whole)
        return json.dumps(row["interests"][0]), json.dumps(row["offers"])[1:-1]


def fill(path, users):
    """Bring a database up to so many users. It goes on where an earlier call was stopped."""
    is_new = not path.exists()
    with closing(ResultsDatabase.open(path)) as database:
        if is_new or any(part.shard == 0 for part in database.columns.outdated()):
            _fill_first_lot(database, path, min(users, LOT), is_new)
        for shard in range(1, users // LOT):
            _copy_lot(database, path, shard)
        if not database.rules().of_kind("segment"):
            _add_segments(database)


def _add_segments(database):
    """Save segments, and give each user of the first lot a copy of one real current record."""
    days = [day.encode() for day in database.day_interests("u1", "")[-7:]]
    categories = [id for id in taxonomy() if not any(map(is_special, lineage(id)))]
    segments = {
        f"s{n}": Segment(name=f"Segment {n}", category=categories[n % len(categories)])
        for n in range(SEGMENTS)
    }
    plain = pipeline()
    using = plain.with_inputs(rules=plain.rules.changed("segment", as_rules(segments)))
    merged, until = merge_user(using, days, datetime.now(UTC)), time.time() + DAYS * 86400
    with database.results.transaction():
        for user in range(1, RECORDED_USERS + 1):  # A service would otherwise first make theirs.
            database.current.put_taste(f"u{user}", until, merged.taste, FOLLOWED)
        database.put_rules(using.rules, renews=False)
        database.database.execute(
            """insert into current_records select user_id, ?, ?, true, ? from panel_users
            where number <= ? order by user_id""",
            [database.panel.days()[-1], until, merged.record.decode(), LOT],
        )


def _fill_first_lot(database, path, users, is_new):
    days = Days()
    own = [days.popular(OWN_SUBJECTS) for _ in range(users + 1)]
    pieces = [[days.pieces(n) for _ in range(VARIANTS)] for n in range(SUBJECTS)]
    if is_new:
        _store_records(database, days, own)
        _add_users(database, 0, range(RECORDED_USERS + 1, users + 1))
    start = f'"pages":20,"catalog":"{days.catalog.version}"'

    def row(user):
        read = [days.rng.choice(pieces[n]) for n in days.subjects(own[user])]
        interests = ",".join(interest for interest, _ in read)
        ranked = (o.replace('"rank": 0', f'"rank":{n}') for n, (_, o) in enumerate(read) if o)
        day = f'{{{start},"interests":[{interests}],"offers":[{",".join(ranked)}]}}'
        return f'{{"user":{user},"draw":0.5,"row":{day}}}\n'

    for part in database.columns.outdated():
        if part.shard == 0:
            lines = list(map(row, range(RECORDED_USERS + 1, users + 1)))
            started = time.process_time()
            (draft := columns_folder(path) / "draft").mkdir(parents=True, exist_ok=True)
            write_tables(part.day, chain(database.panel.lines(part), lines), draft)
            _publish(database, draft, part)
            print(f"{time.process_time() - started:6.1f} s of CPU to write {part.day}", flush=True)


def _store_records(database, days, own):
    with database.results.transaction():
        database.put_catalog(days.catalog, renews=False)
        for user in range(1, RECORDED_USERS + 1):
            for age in range(DAYS):
                for record in days.records(f"u{user}", age, days.subjects(own[user])):
                    database.put(record, time.time())


def _add_users(database, shard, numbers):
    """Enter users in the tables of SQLite that pages read, though without their records."""
    connection, ids = database.database.conn, [(n, f"u{n}") for n in numbers]
    with database.results.transaction():
        rows = ((number, user_id, draw_of(user_id)) for number, user_id in ids)
        connection.executemany("insert into panel_users values (?, ?, ?)", rows)
        for day in database.panel.days():
            part = day, shard, len(ids), 20 * len(ids)
            connection.execute("replace into panel_parts values (?, ?, 1, ?, ?)", part)
        connection.execute(
            """insert into profiles (user_id, day, revision, stored_at, is_followed, record)
            select user_id, day, 20, ?, true, '{}' from panel_users cross join panel_parts
            where number >= ? and shard = 0 order by user_id, day""",
            [time.time(), numbers[0] if shard == 0 else 2**62],
        )
        database.user_hashes.add_all()


def _copy_lot(database, path, shard):
    first = shard * SHARD_USERS
    if all(part.shard != shard for part in database.panel.parts()):
        _add_users(database, shard, range(first + 1, first + LOT + 1))
    shifted = {
        "readers": "",  # Its bitmaps go by the place within the shard.
        "keys": "",
        "terms": f"""replace (array_to_string(
            [user::integer + {first} for user in string_split(users, ' ')], ' ') as users)""",
    }
    for part in database.columns.outdated():
        if part.shard == shard:
            source = database.columns.written()[Part(part.day, 0)]
            (draft := columns_folder(path) / "draft").mkdir(exist_ok=True)
            with closing(connect()) as engine:
                engine.execute("set preserve_insertion_order = true")
                for table in TABLES:
                    change = shifted.get(table, f"replace (user + {first} as user)")
                    file = f"{table}.parquet"
                    write_parquet(engine, draft / file, f"select * {change} from '{source / file}'")
            _publish(database, draft, part)
    print(f"copied lot {shard}", flush=True)


def _publish(database, draft, part):
    seal(draft)
    draft.rename(draft.with_name(database.columns.present_names()[part]))
