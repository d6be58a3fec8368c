"""NG words: the unwanted, the too general and the personal."""

from collections.abc import Iterable, Sequence

from clustering.text.languages.words import Kind, Word


class NgWords:
    """Finds entries by their letters, however a sentence happens to be cut into words.

    An entry starts and ends where words do, so 京都 leaves 東京 and 東京都 alone.
    """

    def __init__(self, entries: Iterable[Sequence[Word]]) -> None:
        self._entries = {"".join(word.key for word in entry) for entry in entries}
        self._starts = {entry[:end] for entry in self._entries for end in range(1, len(entry) + 1)}

    def strike(self, words: Sequence[Word]) -> list[Word]:
        """`words`, with those that spell an entry barred from every term."""
        struck = list(words)
        for start in range(len(words)):
            letters = ""
            for end in range(start, len(words)):
                letters += words[end].key
                if letters not in self._starts:
                    break
                if letters in self._entries:
                    span = slice(start, end + 1)
                    struck[span] = [word._replace(kind=Kind.OTHER) for word in words[span]]
        return struck
