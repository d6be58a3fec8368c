"""Runs the stages in other processes, where a bad page can end only its own job."""

import gc
import multiprocessing
import os
import signal
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import LifoQueue
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from streams.errors import JobKilledError
from streams.limits import enforce_limits
from streams.recipe import Recipe

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Job = TypeVar("Job")
Runner = Callable[..., Any]
"""`run(job, *arguments, may_retry=True)` does `job(recipe, *arguments)` in a pool process."""


class Pool:
    """Unlike the standard pool, it survives a process's death and knows which job caused it."""

    def __init__(self, recipe: Recipe) -> None:
        size = recipe.settings.processes
        self.recipe = recipe
        """Replace it, and later jobs get the new one."""
        self.capacity = 4 * size
        """The number of jobs in flight that keeps every process busy."""
        self._threads = ThreadPoolExecutor(size)
        self._processes = [_Process() for _ in range(size)]
        # Last in, first out: a process is started only when the others are busy.
        self._idle: LifoQueue[_Process] = LifoQueue()
        for process in self._processes:
            self._idle.put(process)

    def submit(
        self,
        job: Callable[Concatenate[Recipe, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Future[Result]:
        """Run `job(recipe, ...)`. The future raises what the job did, or JobKilledError."""
        return self.submit_with(lambda run: run(partial(job, **kwargs), *args))

    def submit_with(self, plan: Callable[[Runner], Result]) -> Future[Result]:
        """Lend `plan` a process, for as many jobs as it needs."""
        return self._threads.submit(self._lend, plan)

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

    def _lend(self, plan: Callable[[Runner], Result]) -> Result:
        process = self._idle.get()
        try:
            return plan(partial(process.run, self.recipe))
        finally:
            self._idle.put(process)


class _Process:
    def __init__(self) -> None:
        self._retired = False
        self._child: tuple[BaseProcess, Connection] | None = None
        self._recipe: Recipe | None = None
        """The one that the child has."""

    def run(
        self, recipe: Recipe, job: Callable[..., Any], *args: Any, may_retry: bool = True
    ) -> Any:
        # A process may be killed from outside, so a job is blamed only for its second death.
        for _ in range(1 + may_retry):
            if self._retired:
                break
            process, pipe = self._child = self._child or self._start()
            try:
                pipe.send((None if recipe is self._recipe else recipe, job, args))
                self._recipe = recipe
                answer = pipe.recv()
            except (EOFError, OSError):
                self._child = self._recipe = None
                pipe.close()
                process.join()
                if process.exitcode == -signal.SIGPROF:
                    raise JobKilledError("took too much CPU time") from None
            else:
                if isinstance(answer, Exception):
                    raise answer
                return answer
        raise JobKilledError("crashed its process, or took too much memory")

    def retire(self) -> None:
        self._retired = True
        if child := self._child:
            child[0].kill()
            child[0].join()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        try:
            ours.recv()
        except EOFError:
            raise ChildProcessError("a pool process ended as it started") from None
        return process, ours


def _serve(pipe: Connection) -> None:
    """Do jobs until the parent is gone. Ctrl-C, which reaches the whole group, is its affair."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The pool has a process for each core already.
    # The stages make few cycles, and the caches hold many objects for a collection to walk.
    gc.set_threshold(200_000, 50, 50)
    enforce_limits()
    recipe = None
    try:
        pipe.send("ready")
        while True:
            new_recipe, job, args = pipe.recv()
            recipe = new_recipe or recipe
            try:
                answer = job(recipe, *args)
            except Exception as error:
                error.add_note("".join(traceback.format_tb(error.__traceback__)))
                answer = error
            pipe.send(answer)
    except (EOFError, OSError):
        return
