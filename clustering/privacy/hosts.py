"""The hosts whose every page is private."""

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address

from clustering.text.word_lists import word_list

SUBDOMAINS = frozenset(word_list("private-subdomains", "clustering.privacy"))


class PrivateHosts:
    """A name covers its subdomains. Of the added and the exempt names, the longest decides."""

    def __init__(self, added: Iterable[str] = (), exempt: Iterable[str] = ()) -> None:
        self._verdicts = dict.fromkeys(
            [*word_list("private-hosts", "clustering.privacy"), *added], True
        )
        self._verdicts |= dict.fromkeys(exempt, False)

    def __contains__(self, host: str) -> bool:
        labels = host.split(".")
        for start in range(len(labels)):
            if (verdict := self._verdicts.get(".".join(labels[start:]))) is not None:
                return verdict
        if not host[-1:].isalpha():
            with suppress(ValueError):
                return not ip_address(host.strip("[]")).is_global
        return len(labels) == 1 or (len(labels) > 2 and labels[0] in SUBDOMAINS)

    def rules(self) -> dict[str, bool]:
        """Each listed name, and whether it is private."""
        return dict(self._verdicts)
