"""With this folder on PYTHONPATH, certain words break the analyser, as a bug in it would."""

import ctypes
import signal

from clustering.text.analyser import Analyser

_read_all = Analyser.read_all


def read_all(self, texts):
    texts = list(texts)
    text = " ".join(each.body for each in texts)
    if "crashword" in text:
        ctypes.string_at(0)
    if "raiseword" in text:
        raise IndexError(text)
    if "hangword" in text:
        assert signal.getitimer(signal.ITIMER_PROF)[0] > 0
        signal.setitimer(signal.ITIMER_PROF, 0.1)  # The limit is there; do not wait for all of it.
        while True:
            pass
    return _read_all(self, texts)


Analyser.read_all = read_all
