"""Runs the stages in other processes, where a bad page can end only its own job.

The pools of libraries cannot promise that. In loky 3.7, as in the standard pool, one death fails
every job in flight. pebble 5.2 names the job that died, but a process that is killed while idle
can break the whole pool. A job of 1 MiB costs 1 ms of CPU time here, and 2.3 ms in either.
"""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import LifoQueue
from typing import Any, Self, TypeVar, TypeVarTuple

from clustering.shared_cache import clear_caches
from streams.errors import JobKilledError
from streams.pool.fork_server import Child, ForkServer
from streams.stages.pipeline import Pipeline

Arguments = TypeVarTuple("Arguments")
Returned = TypeVar("Returned")
Submitted = TypeVar("Submitted")
Runner = Callable[..., Any]
"""`run(job, *arguments, may_retry=True)` does `job(pipeline, *arguments)` in a pool process."""


class Pool:
    """Processes that run jobs, each a function whose first argument is the pipeline."""

    def __init__(self, pipeline: Pipeline) -> None:
        size = pipeline.settings.processes
        self.pipeline = pipeline
        """Replace it with one that has another catalog or other rules, and later jobs get that."""
        self.capacity = 4 * size
        """The number of jobs in flight that keeps every process busy."""
        self._fork_server = ForkServer()
        self._lane = _Lane(self._fork_server, size)
        self.long_jobs = max(1, size // 2)
        """The number of further processes, which run only the jobs of `submit_long`."""
        self._long_lane = _Lane(self._fork_server, self.long_jobs)
        self._clearings = 0

    def preload_model(self) -> None:
        """Load the model once for all processes. Call it before jobs that will all need it."""
        self._fork_server.preload(self.pipeline.settings.meaning)

    def submit(
        self, job: Callable[[Pipeline, *Arguments], Returned], *args: *Arguments
    ) -> Future[Returned]:
        """Run `job(pipeline, ...)`. The future raises what the job did, or JobKilledError."""
        return self.submit_with(lambda run: run(job, *args))

    def submit_with(self, plan: Callable[[Runner], Returned]) -> Future[Returned]:
        """Call `plan` in a thread, with a `Runner` that runs all of its jobs in one process."""
        return self._lane.threads.submit(self._lend, self._lane, plan)

    def submit_long(self, job: Callable[..., Returned], *args: object) -> Future[Returned]:
        """Run a long job in a separate set of processes, so that no short job waits for it."""
        lane = self._long_lane
        return lane.threads.submit(self._lend, lane, lambda run: run(job, *args))

    def clear_caches(self) -> Future[None]:
        """Erase what the processes have kept of pages, and what running jobs will add to that."""
        self._clearings += 1
        return self.submit(_clear_caches)

    def ahead(self, jobs: Iterable[Submitted]) -> Iterator[Submitted]:
        """Yield the jobs of a lazy iterable in order, with `capacity` more already submitted."""
        in_flight: deque[Submitted] = deque()
        for job in jobs:
            in_flight.append(job)
            if len(in_flight) > self.capacity:
                yield in_flight.popleft()
        yield from in_flight

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        lanes = self._lane, self._long_lane
        for lane in lanes:
            lane.threads.shutdown(wait=False, cancel_futures=True)
        self._fork_server.close()
        for lane in lanes:
            lane.threads.shutdown()

    def _lend(self, lane: "_Lane", plan: Callable[[Runner], Returned]) -> Returned:
        """Run `plan` with one of the lane's idle processes."""
        process, clearings = lane.idle.get(), self._clearings
        try:
            return plan(partial(process.run, self.pipeline))
        finally:
            lane.idle.put(process)
            if clearings != self._clearings:
                with suppress(RuntimeError):  # The pool is closing, and its memory goes with it.
                    self.submit(_clear_caches)


def _clear_caches(_: Pipeline) -> None:
    clear_caches()


class _Lane:
    """A set of processes, and as many threads to wait for their answers."""

    def __init__(self, fork_server: ForkServer, size: int) -> None:
        self.threads = ThreadPoolExecutor(size)
        # Last in, first out: a process is started only when the others are busy.
        self.idle: LifoQueue[_Process] = LifoQueue()
        for _ in range(size):
            self.idle.put(_Process(fork_server))


class _Process:
    """One place in the pool. Its child is started on first use, and again after a death."""

    def __init__(self, fork_server: ForkServer) -> None:
        self._fork_server = fork_server
        self._child: Child | None = None
        self._pipeline: Pipeline | None = None
        """The pipeline that the child was last sent."""

    def _news(self, pipeline: Pipeline) -> Pipeline | dict[str, object]:
        """Return what the child lacks: the whole pipeline, or else its changed parts by name.

        Those are sent alone, so that the child keeps the analyser and the indexes that it has.
        """
        if self._pipeline is None:
            return pipeline
        parts = {"catalog": pipeline.catalog, "rules": pipeline.rules}
        return {
            name: new for name, new in parts.items() if new is not getattr(self._pipeline, name)
        }

    def run(
        self, pipeline: Pipeline, job: Callable[..., Any], *args: Any, may_retry: bool = True
    ) -> Any:
        """Run a job in the child, and return its result or raise its error."""
        # A process may be killed from outside, so a job is blamed only for its second death.
        for _ in range(1 + may_retry):
            child = self._child = self._child or self._fork_server.start_child()
            try:
                child.pipe.send((self._news(pipeline), job, args))
                self._pipeline = pipeline
                answer = child.pipe.recv()
            except (EOFError, OSError):
                self._child = self._pipeline = None
                if self._fork_server.end_child(child) == -signal.SIGPROF:
                    raise JobKilledError("took too much CPU time") from None
            else:
                if isinstance(answer, Exception):
                    raise answer
                return answer
        raise JobKilledError("crashed its process, or took too much memory")
