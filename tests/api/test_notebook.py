"""The cell magic, in a real IPython shell."""

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

PROBLEM = "X_1, ..., X_n ~ Moments(mu, sigma^2)\nfind Var(mean(X))\n"


@pytest.fixture(scope="module")
def shell():
    made = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    made.run_line_magic("load_ext", "symest")
    yield made
    InteractiveShell.clear_instance()


def shown(shell, options, cell):
    with capture_output() as captured:
        shell.run_cell_magic("symest", options, cell)
    (output,) = captured.outputs
    return output.data


def test_a_cell_shows_its_worked_solution_once(shell):
    worked, brief = (shown(shell, options, PROBLEM) for options in ("", "--brief"))
    assert r"\frac{\sigma^{2}}{n}" in worked["text/markdown"].replace("^2", "^{2}")
    assert "independent" in worked["text/plain"]
    assert "σ²/n" in brief["text/plain"]
    assert "independent" not in brief["text/plain"]


def test_a_mistake_is_shown_and_not_raised(shell):
    assert "Poison" in shown(shell, "", "X ~ Poison(3)\nfind E(X)")["text/plain"]


@pytest.mark.parametrize("options", ["--short", "--timeout soon"])
def test_a_bad_option_is_named(shell, options):
    with pytest.raises(UsageError, match=options.split()[-1]):
        shell.run_cell_magic("symest", options, PROBLEM)
