"""Short, stable names for values."""

import json
from hashlib import sha256


def digest(*values: object) -> str:
    """The same for equal values in every process and release. Values JSON lacks go by `str`."""
    return sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]
