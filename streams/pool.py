"""Runs the stages in other processes, where a bad page can end only its own job."""

import multiprocessing
import signal
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from streams.errors import JobKilledError
from streams.recipe import Recipe

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Job = TypeVar("Job")


class Pool:
    """Unlike the standard pool, it survives a process's death and knows which job caused it.

    Jobs are limited in CPU time, not by the clock, so a busy or paused machine fails none.
    """

    def __init__(self, recipe: Recipe) -> None:
        size = recipe.settings.processes
        self.capacity = 4 * size
        """The number of jobs in flight that keeps every process busy."""
        self._threads = ThreadPoolExecutor(size)
        self._processes = [_Process(recipe) for _ in range(size)]
        self._idle: SimpleQueue[_Process] = SimpleQueue()
        for process in self._processes:
            self._idle.put(process)

    def submit(
        self,
        cpu_seconds: float,
        job: Callable[Concatenate[Recipe, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Future[Result]:
        """Run `job(recipe, ...)`. The future raises what the job did, or JobKilledError."""
        return self._threads.submit(self._run, (cpu_seconds, job, args, kwargs))

    def ahead(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """Draw on a lazy iterable of submitted jobs just far enough ahead to stay busy."""
        flying: deque[Job] = deque()
        for job in jobs:
            flying.append(job)
            if len(flying) > self.capacity:
                yield flying.popleft()
        yield from flying

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.retire()
        self._threads.shutdown()

    def _run(self, order: tuple[Any, ...]) -> Any:
        process = self._idle.get()
        try:
            return process.run(order)
        finally:
            self._idle.put(process)


class _Process:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._retired = False
        self._child: tuple[BaseProcess, Connection] | None = None

    def run(self, order: tuple[Any, ...]) -> Any:
        # A process may be killed from outside, so a job is blamed only for its second death.
        for _ in range(2):
            if self._retired:
                break
            process, pipe = self._child = self._child or self._start()
            try:
                pipe.send(order)
                answer = pipe.recv()
            except (EOFError, OSError):
                self._child = None
                pipe.close()
                process.join()
                if process.exitcode == -signal.SIGPROF:
                    raise JobKilledError(f"took over {order[0]:g} s of CPU time") from None
            else:
                if isinstance(answer, Exception):
                    raise answer
                return answer
        raise JobKilledError("crashed its process twice")

    def retire(self) -> None:
        self._retired = True
        if child := self._child:
            child[0].kill()
            child[0].join()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._recipe, theirs), daemon=True)
        process.start()
        theirs.close()
        try:
            ours.recv()
        except EOFError:
            raise ChildProcessError("a pool process ended as it started") from None
        return process, ours


def _serve(recipe: Recipe, pipe: Connection) -> None:
    """Do jobs until the parent is gone. Ctrl-C, which reaches the whole group, is its affair."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        pipe.send("ready")
        while True:
            cpu_seconds, job, args, kwargs = pipe.recv()
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)  # Its signal ends the process.
            try:
                answer = job(recipe, *args, **kwargs)
            except Exception as error:
                error.add_note("".join(traceback.format_tb(error.__traceback__)))
                answer = error
            signal.setitimer(signal.ITIMER_PROF, 0)
            pipe.send(answer)
    except (EOFError, OSError):
        return
