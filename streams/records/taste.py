"""Defines a taste: what a ranking needs to know of a user."""

from pydantic import ConfigDict, Field

from streams.records.record import Versioned
from streams.records.rejection import Product


class Taste(Versioned):
    """A user's merged interests with their meaning and words, made with each current record.

    It is internal: ad delivery may see neither the vectors nor all of the words.
    """

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    user_id: str
    labels: list[str]
    expiries: list[float]
    """For each interest, when its newest day expires, in epoch seconds."""
    rows: bytes = Field(repr=False)
    """This and `tags` are the two arrays of an `InterestTable`."""
    tags: bytes = Field(repr=False)
    rejected: list[Product] = Field(default=[], exclude_if=lambda products: not products)
    """The products that analysts' rejections take from the user."""
