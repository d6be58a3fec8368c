"""Turns the places' names in regions.txt into the stems by which matching knows them."""

from clustering.matching.regions import REGION_WORDS
from clustering.text.analyser import Analyser
from fitting.relevance.sources import named_lines


def places(analyser: Analyser) -> dict[str, tuple[int, int]]:
    """Return each place's stems, with the numbers of the first and last region that it covers."""
    lines = named_lines("regions.txt")
    regions = [name for name, _ in lines if " to " not in name]
    if len(regions) > 64 * REGION_WORDS:
        raise ValueError(f"regions.txt may have at most {64 * REGION_WORDS} regions")
    found = {}
    for name, line in lines:
        span = [regions.index(region) for region in name.split(" to ")]
        for place in line.split():
            # A name in Han characters is read as Japanese first.
            found[" ".join(analyser.word_keys(place.replace("+", " "))[0])] = span[0], span[-1]
    return found
