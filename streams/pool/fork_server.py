"""A process that loads the stages once, and forks the pool's processes from itself.

The command itself cannot fork: it has threads, sockets and databases. The standard fork server
imports from the working directory, and is never waited for, which hides the CPU time of all.
"""

import gc
import os
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from threading import Lock
from typing import NamedTuple

_NEW = 0


class Child(NamedTuple):
    pid: int
    pipe: Connection


class ForkServer:
    """Any thread may call it. If it is killed, its children live on, and another takes over."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._process, self._control = _start()
        self._has_forked = False

    def start_child(self) -> Child:
        ours, theirs = Pipe()
        with self._lock, theirs:
            if self._process.poll() is not None and not self._control.closed:
                self._process, self._control = _start()
            try:
                self._control.send(_NEW)
                send_handle(self._control, theirs.fileno(), None)
                pid, self._has_forked = self._control.recv(), True
            except (EOFError, OSError):
                raise ChildProcessError("a pool process ended as it started") from None
        return Child(pid, ours)

    def end_child(self, child: Child) -> int | None:
        """Returns its exit code if that is known. For a signal, it is minus the number."""
        child.pipe.close()
        with self._lock, suppress(EOFError, OSError):
            self._control.send(child.pid)
            code: int | None = self._control.recv()
            return code
        return None

    def close(self) -> None:
        """Ends every child."""
        if not self._has_forked:
            self._process.kill()  # It may still be loading.
        with self._lock:
            self._control.close()
            self._process.wait()


def _start() -> tuple[subprocess.Popen[bytes], Connection]:
    ours, theirs = Pipe()
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "OPENBLAS_NUM_THREADS": "1",  # The pool has a process for each core already.
    }
    with theirs:
        command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], env=environment
        )
    return process, ours


def _main(control: Connection) -> None:
    """Until the parent is gone. Ctrl-C, which reaches the whole group, is its affair."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    from streams.pool.process import load, serve

    load()
    gc.freeze()  # A collection would write to every object, and so copy all shared memory.
    children: set[int] = set()
    with suppress(EOFError, OSError):
        while True:
            if (pid := control.recv()) != _NEW:
                control.send(_end(pid) if pid in children else None)
                children.discard(pid)
                continue
            with Connection(recv_handle(control)) as pipe:
                if not (pid := os.fork()):
                    control.close()
                    serve(pipe)
            children.add(pid)
            control.send(pid)
    for pid in children:
        _end(pid)
    os._exit(0)  # Tearing the modules down takes a tenth of a second.


def _end(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


if __name__ == "__main__":
    _main(Connection(int(sys.argv[1])))
