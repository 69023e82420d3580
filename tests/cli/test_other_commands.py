import json

PROBLEM = "vary n in {2, 3, 4}\nX_1, ..., X_n ~ Bernoulli(p)\nfind Var(mean(X)), E(sum(X))\n"


def test_sheet_writes_sheets_keys_and_a_quiz(symest, tmp_path):
    (tmp_path / "coins.est").write_text(PROBLEM)
    assert symest("sheet", "coins.est", "--variants", 2, "--seed", 7, "-o", "week/1").returncode == 0
    names = sorted(path.name for path in (tmp_path / "week/1").iterdir())
    assert names == ["key-01.tex", "key-02.tex", "key.json", "moodle.xml", "sheet-01.tex", "sheet-02.tex"]


def test_sheet_writes_nothing_when_it_cannot_make_them_all(symest, tmp_path):
    (tmp_path / "coins.est").write_text(PROBLEM)
    done = symest("sheet", "coins.est", "--variants", 4, "-o", "week")
    assert (done.returncode, (tmp_path / "week").exists()) == (2, False)
    assert "only 3 different variants" in done.stderr


def test_mark_takes_the_parts_in_order(symest, tmp_path):
    (tmp_path / "coins.est").write_text(PROBLEM)
    done = symest("mark", "coins.est", "--answer", "p(1-p)/(n-1)", "--answer", "p n", "--format", "json")
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["slip"], second["status"], done.returncode) == ("n-minus-1-for-n", "correct", 1)
    done = symest("mark", "coins.est", "--part", "b", "--answer", "n p +")
    assert done.returncode == 2
    assert "--answer:1" in done.stderr


def test_check_reads_files_and_standard_input(symest, tmp_path):
    (tmp_path / "true.tex").write_text(r"\[ (a + b)^2 = a^2 + 2ab + b^2 \]")
    assert symest("check", "true.tex", "--strict").returncode == 0
    done = symest("check", "-", "--format", "json", stdin=rb"\[ (a + b)^2 = a^2 + 3ab + b^2 \]")
    assert ([step["verdict"] for step in json.loads(done.stdout)["steps"]], done.returncode) == (["refuted"], 1)


def test_a_report_never_replaces_a_file_that_the_document_inputs(symest, tmp_path):
    (tmp_path / "main.tex").write_text(r"\input{part}")
    (tmp_path / "part.tex").write_text("$$1 + 1 = 2$$")
    done = symest("check", "main.tex", "--format", "text", "-o", "part.tex")
    assert (done.returncode, (tmp_path / "part.tex").read_text()) == (2, "$$1 + 1 = 2$$")
