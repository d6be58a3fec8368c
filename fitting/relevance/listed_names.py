"""Turns the names in regions.txt and platforms.txt into the stems by which matching knows them."""

import json
from collections import defaultdict
from pathlib import Path

from clustering.matching.platforms import PLATFORMS
from clustering.matching.regions import PLACES, REGION_WORDS
from clustering.text.analyser import Analyser
from fitting.relevance.sources import named_lines


def write_names(analyser: Analyser) -> None:
    """Write the files of places and of platforms, with a name on each line."""
    for names, values in ((PLACES, _places(analyser)), (PLATFORMS, _platforms(analyser))):
        text = json.dumps(values, ensure_ascii=False).replace("], ", "],\n")
        Path(str(names.file)).write_text(text + "\n", encoding="utf-8")


def _places(analyser: Analyser) -> dict[str, tuple[int, int]]:
    """Return each place's stems, with the numbers of the first and last region that it covers."""
    lines = named_lines("regions.txt")
    regions = [name for name, _ in lines if " to " not in name]
    if len(regions) > 64 * REGION_WORDS:
        raise ValueError(f"regions.txt may have at most {64 * REGION_WORDS} regions")
    found: dict[str, tuple[int, int]] = {}
    for name, line in lines:
        span = [regions.index(region) for region in name.split(" to ")]
        found |= {_stems(analyser, place): (span[0], span[-1]) for place in line.split()}
    return found


def _platforms(analyser: Analyser) -> dict[str, list[str]]:
    """Return each name's stems, with its platforms. Canon is one of cameras and one of printers."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    for field, line in named_lines("platforms.txt"):
        for names in map(str.split, line.split("; ")):
            for stems in dict.fromkeys(_stems(analyser, name) for name in names):
                found[stems].append(f"{field}/{names[0]}")
    return found


def _stems(analyser: Analyser, name: str) -> str:
    # A name in Han characters is read as Japanese first.
    return " ".join(analyser.word_keys(name.replace("+", " "))[0])
