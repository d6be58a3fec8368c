"""Gives each interest the key by which it finds its theme. The key depends on no other interest."""

from hashlib import blake2b

from clustering.interests.interest import Interest
from clustering.interests.keyword_keys import loosely

# A key has so many bits for the label, and then so many for its sense. JavaScript can hold 53.
_LABEL_BITS = 42
_SENSE_BITS = 10

NO_KEY = 0
"""The key of an interest with neither keywords nor a category, which is in no theme."""


def theme_key(interest: Interest) -> int:
    """Return the number that all interests with this one's label and sense have.

    The sense is the first category, or else another keyword: "apple" may be a fruit or a firm.
    """
    if not (interest.keywords or interest.categories):
        return NO_KEY
    label = loosely(interest.label)
    others = (term for each in interest.keywords if (term := loosely(each.term)) != label)
    sense = interest.categories[0].id if interest.categories else next(others, "")
    return _hash(label, _LABEL_BITS) << _SENSE_BITS | _hash(sense, _SENSE_BITS)


def label_of(key: int) -> int:
    """Return the part of a key that all senses of its label share."""
    return key >> _SENSE_BITS


def _hash(text: str, bits: int) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 64 - bits
