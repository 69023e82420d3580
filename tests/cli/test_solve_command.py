import json
import os
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest
from sympy import Rational, Symbol, sympify

TANKS = "X_1, X_2 ~ Population(1, 2, 3, 4)\nT = max(X)\nfind MSE(T, 4), Distribution(T)\n"
# Working this out takes seconds, in one call that no signal interrupts.
SLOW = "X_1, ..., X_6000 ~ Population(1, 2, 7, 20, 31)\nfind P(sum(X) = 72000)\nfind E(X_1)\n"


def test_json_has_one_line_for_each_file_and_a_mistake_spoils_only_its_own(symest, tmp_path):
    (tmp_path / "tanks.est").write_text(TANKS)
    (tmp_path / "typo.est").write_text("X_1, X_2 ~ Poison(2)\nfind E(X_1)\n")
    stdin = "X ~ Poisson(λ); find Var(X) at λ = 0.5".encode("utf-16")
    done = symest("solve", "typo.est", "absent.est", "tanks.est", "-", "--format", "json", "--jobs", 2, stdin=stdin)
    typo, absent, tanks, piped = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 2
    assert (typo["error"]["line"], typo["error"]["column"], absent["answers"]) == (1, 12, [])
    mse, distribution = tanks["answers"]
    assert (mse["line"], mse["status"], mse["value"], mse["decimal"]) == (3, "exact", "13/8", "1.625")
    assert any(r"\frac{26}{16}" in step["latex"] for step in mse["steps"])
    assert sympify(distribution["value"])[4] == Rational(7, 16)
    assert (sympify(piped["answers"][0]["value"]), piped["answers"][0]["at"]) == (Symbol("lambda"), "1/2")


def test_a_mistake_is_shown_with_a_caret_and_a_hint(symest):
    done = symest("solve", "-e", "X_1, X_2 ~ Poison(2); find E(X_1)")
    lines = done.stderr.splitlines()
    source = next(k for k, line in enumerate(lines) if "X_1, X_2" in line)
    assert lines[source + 1].index("^^^^^^") == lines[source].index("Poison")
    assert "Poisson" in lines[source + 2]
    assert (done.returncode, done.stdout) == (2, "")


@pytest.mark.parametrize(("claim", "status"), [("E(X) = p", 0), ("Var(X) = p", 1)])
def test_exit_status_of_a_claim(symest, claim, status):
    assert symest("solve", "-e", f"X ~ Bernoulli(p); prove {claim}").returncode == status


def test_an_answer_that_runs_out_of_time_is_undecided_and_the_rest_go_on(symest):
    done = symest("solve", "-e", SLOW, "--format", "json", "--brief", "--timeout", 0.4)
    slow, quick = json.loads(done.stdout)["answers"]
    assert (slow["status"], quick["value"], done.returncode) == ("undecided", "61/5", 3)
    assert "time" in slow["message"]


def test_a_batch_reads_as_its_problems_do_alone_even_after_a_time_out(symest, tmp_path):
    (tmp_path / "slow.est").write_text(SLOW)
    (tmp_path / "tanks.est").write_text(TANKS)
    batch = symest("solve", "slow.est", "tanks.est", "--brief", "--timeout", 0.4, "--jobs", 1)
    slow, _, rest = batch.stdout.partition(symest("solve", "tanks.est", "--brief").stdout)
    assert "time" in slow and "61/5" in slow
    assert batch.stdout != slow and (rest, batch.returncode) == ("", 3)


def test_an_output_never_replaces_an_input(symest, tmp_path):
    (tmp_path / "tanks.txt").write_text(TANKS)
    os.link(tmp_path / "tanks.txt", tmp_path / "other.txt")
    done = symest("solve", "tanks.txt", "-o", "other.txt")
    assert (done.returncode, (tmp_path / "other.txt").read_text()) == (2, TANKS)
    assert "would replace an input" in done.stderr


def test_the_format_follows_the_extension(symest, tmp_path):
    assert symest("solve", "-e", TANKS, "-o", "out.md").returncode == 0
    assert "](out-figure-1.png)" in (tmp_path / "out.md").read_text(encoding="utf-8")
    assert (tmp_path / "out-figure-1.png").read_bytes().startswith(b"\x89PNG")
    assert "--format" in symest("solve", "-e", TANKS, "-o", "out.xyz").stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_process_and_no_output(tmp_path, number):
    command = [sys.executable, "-m", "symest", "solve", "-e", SLOW, "-o", "out.tex"]
    # A shell starts its background jobs with Ctrl-C ignored, and children inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    parent = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=listen)
    while not (children := psutil.Process(parent.pid).children()):
        assert parent.poll() is None
        time.sleep(0.02)
    parent.send_signal(number)
    assert "Traceback" not in parent.communicate(timeout=20)[1]
    assert parent.returncode == 128 + number
    assert not psutil.wait_procs(children, timeout=5)[1]
    assert not list(tmp_path.iterdir())


def test_help_does_not_import_sympy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "symest", "--help"], capture_output=True, text=True
    )
    assert all(command in done.stdout for command in ("solve", "check", "sheet", "mark"))
    assert "click" in done.stderr
    assert "sympy" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the worker is not the only child")
def test_a_worker_that_dies_loses_only_its_own_answer():
    command = [sys.executable, "-m", "symest", "solve", "-e", SLOW, "--format", "json", "--brief"]
    parent = subprocess.Popen(command, stdout=subprocess.PIPE)
    # Reading the problem takes far less time than this, and its first answer far more.
    while not (busy := [child for child in psutil.Process(parent.pid).children() if sum(child.cpu_times()) > 0.7]):
        assert parent.poll() is None
        time.sleep(0.02)
    busy[0].kill()
    lost, kept = json.loads(parent.communicate(timeout=60)[0])["answers"]
    assert (lost["status"], kept["value"], parent.returncode) == ("undecided", "61/5", 3)
    assert "died" in lost["message"]


def test_an_output_never_replaces_the_data(symest, tmp_path):
    (tmp_path / "ages.txt").write_text("age\n3\n5\n")
    done = symest("solve", "-e", 'x = "ages.txt" column "age"; find sum(x)', "-o", "ages.txt")
    assert (done.returncode, (tmp_path / "ages.txt").read_text()) == (2, "age\n3\n5\n")
    assert "would replace an input" in done.stderr
