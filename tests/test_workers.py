import os
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

import symest.progress as progress
import symest.workers as workers
from symest.errors import Undecided

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a spawned child cannot import the work of a test")


def in_parts(parts, attempt):
    for key, part in enumerate(parts):
        if key in attempt.lost or key in attempt.kept:
            continue
        attempt.begin(key)
        if part == "hang":
            time.sleep(60)
        elif part == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        elif part == "swell":
            ballast = b"x" * (600 << 20)
            time.sleep(len(ballast))
        attempt.keep(key, 1 / part)
    return "done"


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("hang", "ran out of time after 1 s"), ("die", "died"), (0, "internal error: ZeroDivisionError")],
)
def test_a_fault_loses_only_its_own_part(fault, reason, capfd):
    first, second = workers.run(in_parts, [[1, fault, 4], [2]], timeout=1)
    assert (first.result, first.kept, second.kept) == ("done", {0: 1, 2: 0.25}, {0: 0.5})
    assert reason in first.lost[1]
    assert "Traceback" not in capfd.readouterr().err


def test_memory_is_limited():
    limit = psutil.Process().memory_info().rss + (200 << 20)
    (outcome,) = workers.run(in_parts, [["swell", 2]], timeout=20, memory=limit)
    assert "memory" in outcome.lost[0]
    assert outcome.kept == {1: 0.5}


def test_work_that_fails_outside_any_part_is_given_up():
    (outcome,) = workers.run(lambda task, attempt: time.sleep(60), [None], timeout=0.1)
    assert outcome.result is None
    assert "ran out of time" in outcome.failure


def test_outcomes_come_in_order_whichever_finishes_first():
    def nap(seconds, attempt):
        time.sleep(seconds)
        return seconds

    assert [outcome.result for outcome in workers.run(nap, [0.3, 0, 0.1], jobs=3)] == [0.3, 0, 0.1]


def test_no_child_outlives_an_abandoned_run():
    before = psutil.Process().children()
    outcomes = workers.run(in_parts, [[1], ["hang"]], jobs=2)
    next(outcomes)
    outcomes.close()
    assert psutil.Process().children() == before


def test_progress_reaches_the_parent():
    def slow(task, attempt):
        time.sleep(0.25)
        progress.report("samples", 3, 7)

    heard = []
    token = progress.listener.set(lambda *news: heard.append(news))
    list(workers.run(slow, [None]))
    progress.listener.reset(token)
    assert heard == [("samples", 3, 7)]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_call_under_a_limit(method, monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", method)
    assert workers.call(partial(pow, 2, 10), 60) == 1024
    with pytest.raises(ValueError, match="invalid literal"):
        workers.call(partial(int, "x"), 60)
    with pytest.raises(Undecided, match="ran out of time"):
        workers.call(partial(time.sleep, 60), 0.1)
    with pytest.raises(Undecided, match="died"):
        workers.call(partial(os._exit, 1), 60)


def test_a_pipe_that_breaks_when_it_is_polled_is_a_death(monkeypatch):
    def broken(*arguments):
        raise BrokenPipeError

    monkeypatch.setattr(workers.Connection, "poll", broken)
    with pytest.raises(Undecided, match="died"):
        workers.call(partial(os._exit, 1), 60)


def test_a_script_needs_no_main_guard(tmp_path):
    lines = ["import functools, symest.workers as w", "w.START_METHOD = 'spawn'", "print('once')"]
    (tmp_path / "script.py").write_text("\n".join([*lines, "print(w.call(functools.partial(pow, 2, 3), 60))"]))
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=120)
    assert (done.stdout.split(), done.stderr) == (["once", "8"], "")
