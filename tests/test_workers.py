import os
import signal
import sys
import time

import psutil
import pytest

import symest.progress as progress
import symest.workers as workers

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
