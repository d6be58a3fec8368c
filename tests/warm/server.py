"""The warm process. Its argument is the descriptor of the socket that `client.py` connects to."""

import gc
import multiprocessing
import os
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.reduction import recv_handle
from pkgutil import iter_modules

from clustering.shared_cache import SharedCache
from streams import cli
from streams.model.loading import load_model
from streams.pool import fork_server, process
from streams.settings import MeaningSettings
from tests.support import ICE, SHOES, current_of, day_of, pipeline
from tests.warm import client

# The product imports these only when it needs them.
_SERVICES = ("streams.worker.supervisor", "streams.worker.duties", "streams.web.server")
_get_context = multiprocessing.get_context
_FORK = multiprocessing.get_context("fork")


def load():
    """Load what most tests need, and return the caches that a fork must not share with another."""
    gc.disable()
    commands = (module.name for module in iter_modules(cli.__path__, "streams.cli."))
    for name in (*commands, *_SERVICES):
        import_module(name)
    process.load()
    process.load = lambda: None
    current_of(day_of(*ICE, *SHOES), pipeline("meaning.model=none"))
    load_model(MeaningSettings())
    caches = [each for each in gc.get_objects() if type(each) is SharedCache]
    gc.freeze()
    gc.enable()
    return caches


def serve(listener):
    """Answer each request in a child, until pytest closes this process's standard input."""
    caches = load()
    client.address = listener.getsockname()
    client.use(True)
    multiprocessing.get_context = lambda _: _FORK  # A supervisor's agents are warm too.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in wait([listener, sys.stdin]):
        with Connection(listener.accept()[0].detach()) as news:
            if not os.fork():
                listener.close()
                _watch(news, caches)
    os._exit(0)


def _watch(news, caches):
    """Start the process that is asked for, and send its id and later its exit status."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        arguments, environment, folder, group, count = news.recv()
        files = [recv_handle(news) for _ in range(count)]
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)
        for cache in caches:
            cache.__init__(cache._size)
        child = _FORK.Process(target=_main, args=(arguments, files, group))
        child.start()
        with suppress(ProcessLookupError):
            os.setpgid(child.pid, group)  # The child does so too. Either may be the quicker.
        for file in files:
            os.close(file)
        news.send(child.pid)
        child.join()
        news.send(child.exitcode)
    finally:
        os._exit(0)


def _main(arguments, files, group):
    """Run the command line or, without one, a pool's fork server."""
    if "serve" in (arguments or ()):  # It has threads, and a fork would inherit their locks.
        multiprocessing.get_context = _get_context
    os.setpgid(0, group)
    for number, file in enumerate(files[:3]):
        os.dup2(file, number)
        os.close(file)
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    if arguments is None:
        fork_server._main(Connection(files[3]))
    sys.argv = ["ashiato", *arguments]
    cli.main()


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
