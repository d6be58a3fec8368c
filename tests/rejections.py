"""A small panel in which running shoes reach dancers too, for the tests of rejections."""

from tests.support import SHOES, ashiato, day_of, write_events, yesterday

CATALOG = """id,title,group,keywords
red,Running shoes,shoes,running shoes;pointe shoes
blue,Running shoes,shoes,running shoes;pointe shoes
tutu,Ballet tutus and leotards,,ballet
"""
BALLET = {"item": "red", "interest": "ballet", "keywords": ["pointe shoes", "dancers"]}
DANCERS, RUNNERS = ["d1", "d2", "d3"], ["r1", "r2", "r3"]
OWN_WORD = "Zanzibar"
"""Only the first dancer has read this word."""
_DANCE = [
    "Ballet dancers break in pointe shoes before a ballet class. Pointe shoes need ribbons.",
    "In ballet, pointe shoes support dancers on their toes. Ballet teachers fit pointe shoes.",
]
_TEXTS = dict.fromkeys(DANCERS, _DANCE) | dict.fromkeys(RUNNERS, SHOES)
_TEXTS[DANCERS[0]] = [f"In {OWN_WORD}: {text[:-1]} in {OWN_WORD}." for text in _DANCE]
EVENTS = [each for id, texts in _TEXTS.items() for each in day_of(*texts, user=id, day=yesterday())]


def written(folder):
    """The file that `run --db` writes of them."""
    (catalog := folder / "items.csv").write_text(CATALOG)
    events, path = write_events(folder / "events.jsonl", EVENTS), folder / "results.db"
    ashiato("run", events, "--db", path, "--set", f"catalog={catalog}")
    return path


def holders(client, *item_ids):
    """The users whose look-up has one of these items, or else the shoes."""
    wanted = set(item_ids or ("red", "blue"))
    answers = {id: client.json(f"/v1/users/{id}/recommendations") for id in _TEXTS}
    return [id for id, answer in answers.items() if wanted & {e["id"] for e in answer["items"]}]
