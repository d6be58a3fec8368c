"""Judges whether a segment is about a sensitive subject, by the lists and the score of pages.

Each of its texts is judged: the id, which bidders see, the name, and the value of every condition.
A negative one counts too, since those who are left out of a segment would be its subject.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files

from clustering.meaning import taxonomy
from clustering.privacy.sensitive import PageVerdict
from clustering.text.analyser import Text
from clustering.text.clean import clean
from clustering.text.languages.choice import detect_language
from streams.records.page import Page
from streams.records.segment import Fault, Segment
from streams.stages.page_judge import judge_pages
from streams.stages.page_reader import PageReader

THRESHOLDS_FILE = files("clustering.privacy") / "short_texts.json"
"""`python -m fitting.short_texts` writes it."""
# Labels join their words in these ways: "type2-diabetes", "DiabetesCare".
_JOINT = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])")
_SEPARATOR = re.compile("[,;:|/>、]| - ")


def sensitive_faults(reader: PageReader, segments: Mapping[str, Segment]) -> list[Fault]:
    """Return a fault for each text of the segments that the lists or the model find sensitive."""
    faults = listed_faults(reader, segments)
    if not reader.settings.meaning.is_used:
        return faults
    doubtful = {fault: _for_the_model(fault) for fault in _possible_faults(segments)}
    texts = sorted(set[str]().union(*doubtful.values()))
    verdict_on = dict(zip(texts, verdicts(reader, texts), strict=True))
    for fault, own in doubtful.items():
        if any(_refuses(verdict_on[text], fault.field, kind) for text, kind in own.items()):
            faults.append(fault)
    return list(dict.fromkeys(faults))


def listed_faults(reader: PageReader, segments: Mapping[str, Segment]) -> list[Fault]:
    """Return the faults that need no model: special categories, and listed words."""
    faults, spellings = [], {}
    for fault in _possible_faults(segments):
        if not fault.field.endswith("category"):
            spellings[fault] = {fault.value, _words(fault.value)}
            continue
        named = fault._replace(value=taxonomy.name(fault.value))
        if taxonomy.is_special(fault.value):
            faults.append(named._replace(kind="special"))
        else:  # A few categories that IAB does not mark are named by such a word.
            spellings[named] = {named.value, taxonomy.name(fault.value, "ja")}
    listed = with_listed_words(reader, sorted(set[str]().union(*spellings.values())))
    return faults + [fault for fault, texts in spellings.items() if texts & listed]


def with_listed_words(reader: PageReader, texts: Sequence[str]) -> set[str]:
    """Return those of the texts that have a sensitive word. A hint is none."""
    mentions = reader.analyser.mentions_in(list(map(_as_title, texts)))
    pairs = zip(texts, mentions, strict=True)
    return {text for text, own in pairs if any(not mention.is_hint for mention in own)}


def verdicts(reader: PageReader, texts: Sequence[str]) -> list[PageVerdict]:
    """Judge each text as a page that has only this title, as a search has."""
    titles = list(map(_as_title, texts))
    pages = [
        Page.model_construct(url="", title=title.headline, language=title.language, reading=reading)
        for title, reading in zip(titles, reader.analyser.read_all(titles), strict=True)
    ]
    return judge_pages(reader, pages)


def _refuses(verdict: PageVerdict, field: str, kind: str) -> bool:
    """Tell whether a verdict on one text of a field refuses it. `kind` names its threshold.

    A condition chooses the members. So for it, a page's lower threshold is enough if a hint such
    as "church" agrees with the model. A name has such words in other senses: "Spring campaign".
    """
    is_hinted = verdict.reason == "meaning_and_words" and field not in ("id", "name")
    return is_hinted or verdict.score > _thresholds()[kind]


def _possible_faults(segments: Mapping[str, Segment]) -> Iterator[Fault]:
    """Yield the fault that each text of the segments would be if it were sensitive."""
    for id, segment in segments.items():
        for field, value in [("id", id), ("name", segment.name), *segment.pairs()]:
            yield Fault("sensitive", id, field, value)


def _for_the_model(fault: Fault) -> dict[str, str]:
    """Return the texts that the model is to read for one value, each with its threshold's name.

    Each part of a list is read as a keyword, so that ordinary parts cannot hide a sensitive one.
    """
    if fault.field.endswith("category"):
        return {}
    whole = _words(fault.value) if fault.field == "id" else clean(fault.value)
    texts = dict.fromkeys(map(str.strip, _SEPARATOR.split(whole)), "keyword")
    texts[whole.strip()] = "keyword" if fault.field.endswith("keyword") else "description"
    # A category that may be delivered is no more sensitive for being spelled out.
    return {
        text: kind
        for text, kind in texts.items()
        if any(map(str.isalpha, text)) and not any(map(_is_ordinary_category, (text, whole)))
    }


def _as_title(text: str) -> Text:
    title = clean(text)
    return Text("", title, detect_language(title))


def _words(label: str) -> str:
    return _JOINT.sub(" ", clean(label)).strip()


def _is_ordinary_category(text: str) -> bool:
    # `find` would also take the end of a path, and so let "… > Pets" clear any text.
    id = None if ">" in text else taxonomy.find(text)
    return id is not None and not taxonomy.is_special(id)


@cache
def _thresholds() -> dict[str, float]:
    """Return the scores above which a keyword, and any other text of a few words, is sensitive.

    They are higher than a page's, since the model's reading of so little text is less sure.
    """
    return dict(json.loads(THRESHOLDS_FILE.read_bytes()))
