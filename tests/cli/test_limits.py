"""Input past a stated limit is refused quickly, with its cause, and costs no other file its answers."""

import json

import pytest

DEEP = "(" * 10_000 + "1" + ")" * 10_000
PROBLEMS = {
    "tower": ("find 9^9^9", "too large"),
    "factorial": ("find factorial(10^9)", "too large"),
    "brackets": (f"find {DEEP}", "deep"),
    "own-name": ("T = T + 1\nfind T", "itself"),
    "circle": ("T = U + 1\nU = 2 T\nfind T", "itself"),
    "function": ("g(t) = g(t - 1) + 1\nfind g(3)", "itself"),
    "table": ("X_1, X_2 ~ Population(1, ..., 10^12)\nfind Distribution(X_1 X_2)", "too large"),
    "data": ("X_1, ..., X_n ~ Poisson(mu)\nobserve X = (0: 10^12, 1: 3)\nfind MLE(mu)", "10,000,000"),
    "above": ('x = "../private.csv" column "x"\nfind sum(x)', "outside"),
    "link": ('x = "link.csv" column "x"\nfind sum(x)', "outside"),
    "huge": (None, "100 MB"),
}
DOCUMENTS = {
    "tower.tex": ("$$9^{9^{9^9}} = 1$$", "too large"),
    "factorial.md": ("$$(10^9)! = 1$$", "too large"),
    "brackets.tex": (f"$${DEEP} = 1$$", "20,000"),
    "braces.tex": ("$$" + "{" * 5000 + "1" + "}" * 5000 + " = 1$$", "deep"),
    "macro.tex": (r"\newcommand{\a}{\b\b}\newcommand{\b}{\a\a} $$\a = 1$$", "itself"),
    "loop.tex": (r"\input{loop}", "itself"),
    "above.tex": (r"\input{../private}", "outside"),
    "huge.tex": (None, "100 MB"),
}


@pytest.fixture
def work(tmp_path):
    """A working folder, with files above it that must stay unread."""
    (tmp_path / "private.csv").write_text("x\n31337\n")
    (tmp_path / "private.tex").write_text("$$31337 = 31337$$")
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "link.csv").symlink_to(tmp_path / "private.csv")
    return tmp_path / "work"


def save(path, text):
    with path.open("w") as file:
        file.truncate(101 << 20) if text is None else file.write(text)
    return path.name


def unexplained(cases, lines):
    """The cases whose line of JSON does not give the cause."""
    return {
        name: line[-400:]
        for (name, (_, cause)), line in zip(cases.items(), lines, strict=True)
        if cause not in line or "internal error" in line or "out of time" in line
    }


def test_problems_past_a_limit(symest, work):
    names = [save(work / f"{name}.est", text) for name, (text, _) in PROBLEMS.items()]
    done = symest("solve", *names, "-e", "find 1 + 1", "--format", "json", "--jobs", 1, folder=work)
    *refused, last = done.stdout.splitlines()
    assert not unexplained(PROBLEMS, refused)
    assert (json.loads(last)["answers"][0]["value"], done.returncode) == ("2", 2)
    assert "31337" not in done.stdout


def test_documents_past_a_limit(symest, work):
    names = [save(work / name, text) for name, (text, _) in DOCUMENTS.items()]
    plain = save(work / "plain.md", "$$(a + 1)^2 = a^2 + 2a + 1$$")
    done = symest("check", *names, plain, "--format", "json", "--jobs", 1, folder=work)
    *refused, last = done.stdout.splitlines()
    assert not unexplained(DOCUMENTS, refused)
    assert (json.loads(last)["steps"][0]["verdict"], done.returncode) == ("proved", 2)
    assert "31337" not in done.stdout


@pytest.mark.parametrize("format", ["text", "json", "latex", "html"])
def test_an_answer_of_5000_digits_is_printed_whole(symest, format):
    done = symest("solve", "-e", "X ~ Bernoulli(1/2); find E(2 X (10^5000 - 1))", "--format", format, "--brief")
    assert done.returncode == 0
    assert done.stdout.count("9") >= 5000
