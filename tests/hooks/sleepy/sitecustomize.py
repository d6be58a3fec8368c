"""With this on PYTHONPATH, a worker is paused just before it first writes to SLEEP_BEFORE."""

import os
import signal
import sys

if "--multiprocessing-fork" in sys.orig_argv:
    from streams.kafka.publisher import Publisher

    _publish = Publisher.publish

    async def publish(self, records):
        if any(record.topic == os.environ["SLEEP_BEFORE"] for record in records):
            Publisher.publish = _publish
            print("falling asleep", file=sys.stderr, flush=True)
            os.kill(os.getpid(), signal.SIGSTOP)
        return await _publish(self, records)

    Publisher.publish = publish
