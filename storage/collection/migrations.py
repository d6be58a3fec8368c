"""The schemas of a `leader` run and of the library, as numbered steps.

A released step never changes: add the next one.
"""

from storage.database import Schema

CENTRES = Schema("ashiato.centres")
LIBRARY = Schema("ashiato.library")


CENTRES["001_batches_and_centres"] = """
    create table batches (number integer primary key, digest text);
    create table documents (number integer primary key, id text, centre integer);
    -- joined is the earlier centre that took this one in a merge.
    create table centres (number integer primary key, joined integer, features blob);
    create index standing on centres (number) where joined is null;
    create table texts (number integer primary key, title text, text text);
    create table merged (id integer primary key, width integer, until integer)
"""


# With a prefix, because `web --db` keeps its results in the same file.
LIBRARY["001_documents_and_searches"] = """
    create table library_documents (
        number integer primary key, id text not null unique, title text, reader text,
        reading blob, text text);
    create virtual table library_index using fts5 (
        title, terms, letters, tokenize = "ascii tokenchars '+#'");
    create table library_places (number integer primary key, cluster integer, related text);
    create index library_members on library_places (cluster);
    create table library_clusters (
        cluster integer primary key, label text, keywords text, size integer);
    create table library_state (id integer primary key, revision integer);
    insert into library_state values (1, 0);
    -- documents lists the best hits. Nothing says who searched, or at what hour.
    create table library_searches (day text, query text, documents text);
    create index library_days on library_searches (day)
"""
