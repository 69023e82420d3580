"""The commands that write sheets and mark a class, run in this process."""

import csv
import errno
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

import symest.workers as workers
from symest.cli import commands, common
from symest.course.gradebook import mark_class
from symest.course.record import SheetRecord
from symest.errors import InputError

PROBLEM = """
vary n in {2, 3, 5}
x = "d.csv" column "x"
X ~ Binomial(n, 1/3)
ask "Find the mean." [2]
find E(X) + sum(x)
find Var(X)
"""


@pytest.fixture
def symest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.est").write_text(PROBLEM)
    Path("d.csv").write_text("x\n4\n6\n")
    return lambda line: CliRunner().invoke(commands, line.split(), standalone_mode=False)


def contents(folder="week"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_each_student_is_marked_on_their_own_variant(symest):
    symest("sheet p.est --variants 2 --tolerance 1% -o week")
    first, second = (int(*posed.choice.values()) for (posed,) in SheetRecord.read(Path("week")).variants)
    Path("d.csv").unlink()
    rows = [
        "Name;Variant;Q1(a);1b",
        f"Ada;1;10 + {first}/3;{2 * first / 9:.3f}".replace(".", ","),
        f"=cmd();02;10 + {first}/3;sqrt(2*{second}/9)",
        "Cy;2;2027-01-02;",
    ]
    Path("class.csv").write_text("\n".join(rows))
    assert symest("mark week --answers class.csv -o marks.csv --jobs 1").return_value == 3
    with open("marks.csv", encoding="utf-8-sig") as file:
        ada, bo, cy = csv.DictReader(file)
    assert [(row["total"], row["out of"], row["to review"]) for row in (ada, bo, cy)] == [
        ("3", "3", ""),
        ("0", "3", ""),
        ("0", "3", "1a"),
    ]
    assert bo["Name"] == "'=cmd()"
    assert "standard deviation" in bo["1b feedback"]
    assert "would replace an input" in symest("mark week --answers class.csv -o class.csv").exception.message


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("name,variant,a\nA,2,1", "row 2 has the variant"),
        ("name,1c\nA,1", "answers no question"),
        ("name,a,1a\nA,1,1", "two columns"),
        ("name,a\nA,(1, 2)", "row 2 has 3 cells"),
    ],
)
def test_a_doubtful_table_of_answers_is_refused(tmp_path, table, said):
    (tmp_path / "class.csv").write_text(table)
    with pytest.raises(InputError, match=said):
        mark_class("X ~ Poisson(2); find E(X), Var(X)", tmp_path / "class.csv")


def test_edits_are_kept_and_stale_sheets_are_not(symest):
    symest("sheet p.est --variants 3 --seed 1 -o week")
    Path("week/notes.txt").write_text("mine")
    Path("week/sheet-01.tex").write_text("edited")
    before = contents()
    assert "sheet-01.tex" in symest("sheet p.est --variants 1 -o week").exception.message
    assert contents() == before
    assert "removed key-02.tex" in symest("sheet p.est --variants 1 -o week --force").stderr
    assert sorted(contents()) == ["key-01.tex", "key.json", "moodle.xml", "notes.txt", "sheet-01.tex"]


@pytest.mark.parametrize("failing", ["write_bytes", "replace"])
def test_files_are_written_all_or_none(tmp_path, monkeypatch, failing):
    (tmp_path / "a").write_text("old")
    original = getattr(Path, failing)

    def full(path, *arguments):
        if path.name.startswith(".c."):
            raise OSError(errno.ENOSPC, "No space left on device")
        return original(path, *arguments)

    monkeypatch.setattr(Path, failing, full)
    with pytest.raises(common.Refusal, match="No space"):
        common.write_together({tmp_path / name: "new" for name in "abc"})
    assert contents(tmp_path) == {"a": b"old"}


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "key").touch(0o600)
    common.write_whole(tmp_path / "key", "new")
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600


def test_the_data_of_a_faulty_problem_are_an_input(symest):
    Path("bad.est").write_text('x = "d.csv" column "y"; find sum(x)')
    assert "would replace" in symest("solve bad.est p.est --format text -o d.csv --jobs 1").exception.message


def test_as_on_windows_with_spawn_and_no_shell_to_expand_patterns(symest, monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", "spawn")
    monkeypatch.setattr(common, "EXPANDS_PATTERNS", True)
    assert symest("sheet *.est -o week --jobs 1").return_value == 0
    assert b"Find the mean." in contents()["sheet-01.tex"]
