"""With this folder on PYTHONPATH, a worker is paused just before it publishes its first result."""

import os
import signal
import sys

if "--multiprocessing-fork" in sys.orig_argv:
    from streams.kafka.publisher import Publisher

    _publish = Publisher.publish

    async def publish(self, *arguments):
        Publisher.publish = _publish
        print("falling asleep", file=sys.stderr, flush=True)
        os.kill(os.getpid(), signal.SIGSTOP)
        return await _publish(self, *arguments)

    Publisher.publish = publish
