"""Work in child processes, with a limit on the time and memory of each part. A signal cannot stop FLINT; a kill can.

The work announces each of its parts. When one overruns or its process dies, the work is started again in a new
process and told which part was lost, so that it can go on with the rest.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from math import inf
from multiprocessing.connection import Connection, wait
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import symest.progress as progress
from symest.errors import FAULTS, InvalidQuestion, SymestError, Undecided

MAX_MEMORY = 4 << 30
# A fork inherits the imports, which cost more than most answers. It is safe only on Linux.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_POLL_SECONDS = 0.2  # between looks at the clock and at memory
_STARTING = threading.Lock()

T = TypeVar("T")


@dataclass
class Attempt:
    """What the work is given. Of the parts of earlier attempts, `lost` has the reasons, and `kept` the keys."""

    send: Callable[..., None]
    lost: dict[Any, str] = field(default_factory=dict)
    kept: frozenset[Hashable] = frozenset()
    parts: dict[Any, Any] = field(default_factory=dict)  # those of this attempt
    _held: list[Hashable] = field(default_factory=list)
    _holds_until: float = -inf

    def begin(self, key: Hashable, worth: float = inf) -> None:
        """Start the clock for a part. One that is `worth` fewer seconds than the limit gets no more than that."""
        self.send("begin", key, worth)

    def keep(self, key: Hashable, value: Any) -> None:
        """Hand over a part, which then survives whatever happens later."""
        self.parts[key] = value
        self._held.append(key)
        while self._held and time.monotonic() > self._holds_until:
            oldest = self._held.pop(0)
            self.send("keep", oldest, self.parts[oldest])

    def hold_back(self, seconds: float) -> None:
        """Hand over no part for so long. Quick ones are better made again after a loss than pickled every time."""
        self._holds_until = time.monotonic() + seconds


@dataclass
class Outcome:
    """`result` is what the work returned. `failure` says why it never did, when no single part was to blame."""

    result: Any = None
    failure: str = ""
    kept: dict[Any, Any] = field(default_factory=dict)
    lost: dict[Any, str] = field(default_factory=dict)


Work = Callable[[Any, Attempt], Any]


def call(function: Callable[[], T], timeout: float | None, dumps: Callable[[Any], bytes] = pickle.dumps) -> T:
    """The result of `function()`, worked out in a child process with `timeout` seconds and MAX_MEMORY.

    Past either limit it raises Undecided. The function's own errors are raised here. With no `timeout` it is a plain
    call. The function must be one that `dumps` can pickle, such as a `partial` of one that has a module.

    >>> call(partial(pow, 2, 10), timeout=30)
    1024
    """
    if timeout is None:
        return function()
    (outcome,) = run(_called, [function], timeout, 1, dumps)
    if outcome.failure:
        raise Undecided(outcome.failure)
    value, error = outcome.result
    if error is not None:
        raise error
    return value


def _called(function: Callable[[], Any], attempt: Attempt) -> tuple[Any, Exception | None]:
    try:
        return function(), None
    except SymestError as error:
        error.explain = tuple  # an explanation cannot leave its process
        return None, error
    except (TypeError, ValueError) as error:
        return None, error


def run(
    work: Work,
    tasks: Iterable[Any],
    timeout: float | None = None,
    jobs: int = 1,
    dumps: Callable[[Any], bytes] = pickle.dumps,
    memory: int = MAX_MEMORY,
    meanwhile: Callable[[], object] = tuple,
) -> Iterator[Outcome]:
    """The outcome of `work(task, attempt)` for each task, in order. `dumps` pickles the tasks and the results.

    `meanwhile` is called once the workers have their first tasks, when the caller would otherwise only wait.
    """
    if timeout is not None and not timeout > 0:
        raise InvalidQuestion(f"the timeout is a positive number of seconds, not {timeout}")
    pending = [_Job(task) for task in tasks]
    waiting = deque(pending)
    workers = [_Worker(work, dumps) for _ in range(min(jobs, len(pending)))]
    try:
        for worker in workers:
            worker.take(waiting.popleft())
        meanwhile()
        for job in pending:
            while not job.finished:
                for worker in workers:
                    if worker.job is None and waiting:
                        worker.take(waiting.popleft())
                busy = [worker for worker in workers if worker.job]
                ready = wait([worker.pipe for worker in busy], min(_POLL_SECONDS, timeout or _POLL_SECONDS))
                for worker in busy:
                    if worker.pipe in ready:
                        worker.listen()
                    worker.enforce(timeout, memory)
            yield job.outcome
    finally:
        for worker in workers:
            worker.stop()


def perform(
    work: Work, tasks: Iterable[Any], timeout: float | None, jobs: int, dumps: Callable[[Any], bytes]
) -> Iterator[Outcome]:
    """As `run`, but in the caller's own process when there is no limit to enforce and no work to share."""
    return (
        run(work, tasks, timeout, jobs, dumps) if timeout is not None or jobs > 1 else (_here(work, t) for t in tasks)
    )


def _here(work: Work, task: Any) -> Outcome:
    attempt = Attempt(lambda *message: None)
    return Outcome(with_room_for_frames(partial(work, task, attempt)), kept=attempt.parts)


def available_processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class _Job:
    task: Any
    outcome: Outcome = field(default_factory=Outcome)
    finished: bool = False
    part: Hashable = None


class _Worker:
    """A child process, as its parent sees it. It serves one job after another, so that its caches stay warm."""

    pipe: Connection

    def __init__(self, work: Work, dumps: Callable[[Any], bytes]) -> None:
        self.work, self.dumps = work, dumps
        self.job: _Job | None = None
        self.process: Any = None
        self.since = self.worth = inf

    def take(self, job: _Job) -> None:
        if self.process is None:
            self._start()
        # The clock starts when the child is ready, so that its imports do not count.
        self.job, job.part, self.since = job, None, inf
        with suppress(OSError):
            self.pipe.send_bytes(self.dumps((job.task, job.outcome.lost, frozenset(job.outcome.kept))))

    def _start(self) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.pipe, theirs = context.Pipe()
        serve = partial(_serve, self.work, self.dumps, theirs, sys.get_int_max_str_digits())
        process = context.Process(target=serve, daemon=True)
        # An interruption during the fork would be lost, or would leave a child that nobody knows of.
        _hold_signals(True)
        try:
            with _script_hidden(context.get_start_method()):
                process.start()
            self.process = process
        finally:
            _hold_signals(False)
        theirs.close()

    def listen(self) -> None:
        """Act on the message that is waiting."""
        assert self.job is not None
        try:
            message = pickle.loads(self.pipe.recv_bytes())
        except (EOFError, OSError):
            self._lose("the process that worked on it died")
        except FAULTS as error:
            self._lose(describe_fault(error))
        else:
            self._receive(self.job, *message)

    def enforce(self, timeout: float | None, memory: int) -> None:
        """Stop a part that has passed a limit, unless a message is waiting, which may say that it has ended."""
        elapsed, limit = time.monotonic() - self.since if self.job else 0, min(timeout or inf, self.worth)
        if elapsed <= min(limit, _POLL_SECONDS) or wait([self.pipe], 0):
            return
        if elapsed > limit:
            self._lose(f"ran out of time after {limit:g} s")
        elif self._memory() > memory:
            self._lose(f"needed more than {memory / (1 << 30):.2g} GB of memory")

    def stop(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.pipe.close()
            self.process = None

    def _receive(self, job: _Job, kind: str, *details: Any) -> None:
        if kind == "begin":
            (job.part, self.worth), self.since = details, time.monotonic()
        elif kind == "keep":
            job.outcome.kept[details[0]] = details[1]
        elif kind == "progress":
            progress.report(*details)
        elif kind == "crash":
            self._lose(*details)
        else:
            job.outcome.result, job.finished, self.job = details[0], True, None

    def _lose(self, reason: str) -> None:
        job, self.job = self.job, None
        assert job is not None
        self.stop()
        if job.part is None or job.part in job.outcome.lost:
            job.outcome.failure, job.finished = reason, True
        else:
            job.outcome.lost[job.part] = reason
            self.take(job)

    def _memory(self) -> int:
        import psutil

        try:
            return psutil.Process(self.process.pid).memory_info().rss
        except psutil.Error:
            return 0


@contextmanager
def _script_hidden(start_method: str) -> Iterator[None]:
    """Keep a spawned child from running the user's script again, which may have no `__main__` guard."""
    if start_method == "fork":
        yield
        return
    with _STARTING:
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = script


def _serve(work: Work, dumps: Callable[[Any], bytes], pipe: Connection, max_digits: int) -> None:
    def send(*message: Any) -> None:
        pipe.send_bytes(dumps(message))

    # A collection would write to every object that was inherited, and so copy all the parent's memory.
    gc.freeze()
    # Ctrl-C reaches the whole group of processes; it is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _hold_signals(False)
    sys.set_int_max_str_digits(max_digits)
    threading.Thread(target=_follow_parent, daemon=True).start()
    progress.listener.set(_throttled(send))

    def serve_each_task() -> None:
        while True:
            task, lost, kept = pipe.recv()
            send("begin", None, inf)
            send("result", work(task, Attempt(send, lost, kept)))

    try:
        with_room_for_frames(serve_each_task)
    finally:
        # Only an exception ends the loop. The parent reports it, in place of a traceback.
        with suppress(OSError):
            send("crash", describe_fault(sys.exception()))
        os._exit(1)


def with_room_for_frames(function: Callable[[], T]) -> T:
    """`function()`, with the frames of all its calls in one block of memory.

    CPython keeps frames in blocks of 16 kB, and maps and unmaps one at each call that crosses the end of the last. A
    frame that asks for half a megabyte, as this one does, gets a whole one, and those below it have the rest.
    """
    return function()


with_room_for_frames.__code__ = with_room_for_frames.__code__.replace(co_stacksize=1 << 16)


def _hold_signals(hold: bool) -> None:
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK if hold else signal.SIG_UNBLOCK, (signal.SIGINT, signal.SIGTERM))


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _throttled(send: Callable[..., None]) -> Callable[[str, int, int], None]:
    last = time.monotonic()

    def tell(task: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _POLL_SECONDS:
            last = time.monotonic()
            send("progress", task, done, total)

    return tell


def describe_fault(error: Any) -> str:
    """What went wrong, in one line, with the place in this package where it did."""
    if isinstance(error, MemoryError):
        return "ran out of memory"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if frame.filename.startswith(str(Path(__file__).parent))] or frames
    place = "/".join(Path(ours[-1].filename).parts[-2:])
    return f"internal error: {type(error).__name__}: {error!s:.200} ({place}:{ours[-1].lineno})"
