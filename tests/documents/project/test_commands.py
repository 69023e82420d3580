"""The settings, the baseline, the cache and `explain`, as an author meets them."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from symest.cli.check import check
from symest.cli.explain import explain
from symest.documents import check_file, check_files
from symest.documents.project import cache
from symest.documents.project.settings import read_settings
from symest.errors import InputError

TRUE, FALSE, OTHER = "$$2(3+4) = 14$$\n", "$$2(3+4) = 10$$\n", "$$3(3+4) = 13$$\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYMEST_CACHE_DIR", str(tmp_path / ".cache"))


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def run(*arguments, command=check):
    result = CliRunner().invoke(command, arguments, standalone_mode=False, catch_exceptions=False)
    return result.return_value, result.output


def test_settings_give_the_paths_the_facts_and_the_macros():
    write("notes/a.md", r"$$\twice{x} = 6$$")
    write("notes/drafts/b.md", FALSE)
    write("m.tex", r"\newcommand{\twice}[1]{2#1}")
    settings = 'paths = "notes"\nexclude = ["drafts"]\npreamble = "m.tex"\n[tool.symest.files."a.md"]\ngiven = "x = 3"'
    write("pyproject.toml", "[tool.symest]\n" + settings)
    assert run() == (0, f"{Path('notes/a.md')}: 1 step: 1 proved\n")
    assert [step.verdict for step in check_file("notes/a.md").steps] == ["proved"]
    assert run("notes/drafts/b.md")[0] == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [("stict = true", "did you mean strict"), ("timeout = true", "positive number"), ("given = ", "not valid TOML")],
)
def test_faulty_settings_are_refused(text, words):
    write("symest.toml", text)
    with pytest.raises(InputError, match=words):
        read_settings(Path("symest.toml"))


def test_only_a_new_finding_fails_against_a_baseline():
    write("a.md", FALSE)
    write("b.md", OTHER)
    assert run(".")[0] == 1
    assert run(".", "--update-baseline")[0] == 0
    write("a.md", "New words.\n\n" + FALSE.replace("=", " = "))
    assert run("a.md", "--update-baseline")[0] == 0
    assert run(".") == (0, "2 files: 2 steps: 2 in the baseline\n")
    assert run(".", "--no-baseline")[0] == 1
    write("a.md", FALSE + "\n" + FALSE)
    assert run("a.md")[0] == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tex", "% symest: ignore\nFALSE\nOTHER"),
        ("a.tex", "FALSE % symest: ignore, since it is the exercise\nOTHER"),
        ("a.md", "<!-- symest: ignore -->\nFALSE\n\nOTHER"),
    ],
)
def test_a_comment_silences_one_step(name, text):
    report = check_file(name, text=text.replace("FALSE", FALSE.strip()).replace("OTHER", OTHER))
    assert [(step.verdict, step.silenced) for step in report.steps] == [("refuted", "comment"), ("refuted", "")]


def test_the_cache_serves_only_what_is_unchanged(monkeypatch):
    def verdicts(*options):
        (report,) = map(json.loads, run("a.tex", "--format", "json", *options)[1].splitlines())
        return report["error"] or [step["verdict"] for step in report["steps"]]

    def fail(*arguments):
        raise InputError("judged again")

    write("a.tex", r"\input{m} $$\one + 1 = 2$$")
    write("m.tex", r"\newcommand{\one}{1}")
    assert verdicts() == ["proved"]
    with monkeypatch.context() as patch:
        patch.setattr("symest.documents.check._judged", fail)
        patch.setattr("symest.workers.run", lambda work, tasks, *rest: in_this_process(work, tasks))
        assert verdicts() == ["proved"]
        assert verdicts("--no-cache")["message"] == verdicts("--given", "x > 0")["message"] == "judged again"
        patch.setattr(cache, "code_digest", lambda: b"another version")
        assert verdicts()["message"] == "judged again"
    write("m.tex", r"\newcommand{\one}{3}")
    assert verdicts() == ["refuted"]


def in_this_process(work, tasks):
    from symest.workers import Outcome

    return [Outcome(work(task, None)) for task in tasks]


def test_a_broken_cache_costs_only_time():
    write("a.md", TRUE)
    write(".cache/verdicts.sqlite", "not a database, " * 100)
    assert run("a.md")[0] == run("a.md")[0] == 0
    (report,) = check_files(["a.md"], cache=Path("a.md"))
    assert report.tally() == {"proved": 1}


def test_explain_shows_the_step_on_a_line():
    write("a.md", "Words.\n\n" + FALSE)
    status, text = run("a.md:3:10", command=explain)
    assert status == 0
    assert text.startswith("refuted") and "written: 2(3+4) = 10" in text
