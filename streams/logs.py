"""Logging, to standard error."""

import logging


def start_logging(level: int = logging.INFO) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("streams").setLevel(level)
    # These log every retry, and may quote records. What they cannot get past, they raise.
    for library in ("aiokafka", "asyncio", "faust", "mode"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
