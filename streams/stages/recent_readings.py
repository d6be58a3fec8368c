"""Analyses a text once, however many read its page, and whichever of the pool's processes gets it.

No two views of a real page have the same bytes. So it goes by what was extracted, after all that
depends on the reader has been taken out.
"""

import pickle
from collections.abc import Sequence

from clustering.shared_cache import SharedCache
from clustering.text.analyser import Text
from clustering.text.reading import Reading
from streams.stages.page_reader import PageReader

_RECENT = SharedCache(2**26)


def readings(reader: PageReader, texts: Sequence[Text]) -> list[Reading]:
    keys = {text: f"{reader.analyser_name}\0{text.headline}\0{text.body}" for text in texts}
    found = {text: pickle.loads(known) for text in keys if (known := _RECENT.get(keys[text]))}
    new = [text for text in keys if text not in found]
    for text, reading in zip(new, reader.analyser.read_all(new), strict=True):
        found[text] = reading
        _RECENT.put(keys[text], pickle.dumps(reading))
    return [found[text] for text in texts]
