import openpyxl
import pytest
from sympy import Rational

from symest.errors import InputError
from symest.model.populations import Population
from symest.notation import files, read_problem, read_text
from symest.notation.data import read_column

VALUES = [Rational(-3, 2), Rational(12341, 10), 7]


def column(folder, content, name="d.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_column(name, "mass", folder))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(encoding):
    assert read_text("title “Café”\r\nfind 2 – 1\r".encode(encoding)) == "title “Café”\nfind 2 – 1\n"


@pytest.mark.parametrize("text", ["u ~ Moments(0, σ^2)", "# β^2 / n", "find θ̂", ""])
def test_short_mathematics_is_utf8(text):
    assert read_text(text.encode()) == text


def test_what_is_not_text(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="not a text file"):
        read_text(b"\0\0\0\0\0\1\2")
    with pytest.raises(InputError, match="cannot read"):
        read_text(tmp_path)
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="too large"):
        column(tmp_path, "mass\n" + "1\n" * 10)


@pytest.mark.parametrize(
    "content",
    [
        "id,mass\n1,-1.5\n2,1234.1\n3,7\n",
        "id;MASS \r\n1;-1,5\r\n2;1.234,1\r\n3;7",
        "id\tmass\n1\t−1.5\n2\t1\u00a0234.1\n3\t7.000\n",
        'Mass\nStudy of 3, weighed\n\nid, "mass"\n1, -1.5\n\n2, "1,234.1"\n,\n3, 7e0\n',
        "mass\n-1,5\n1234,1\n7\n",
        "id,mass\n1,-1.5\n2,1234.1\n3,7\n".encode("utf-16"),
    ],
)
def test_ordinary_files(tmp_path, content):
    assert column(tmp_path, content) == VALUES


def test_three_decimals_in_a_lone_column(tmp_path):
    assert column(tmp_path, "mass\n1.234\n") == [Rational(1234, 1000)]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("id,mass\n1,2\n2,\n", "row 3 has an empty cell"),
        ("id,mass\n1,2\n2\n", "row 3 has an empty cell"),
        ("id,mass\n1,NA\n", "'NA' in row 2"),
        ("id,mass\n1,1_0\n", "not a number"),
        ("id,mass\n1,-\n", "not a number"),
        ("id;mass\n1;1.234\n2;5\n", "1.234 in row 2 may have"),
        ('id,mass\n1,"1,234"\n', "1,234 in row 2 may have"),
        ("id;mass\n1;1,5\n2;2.5\n", "another decimal mark"),
        ("id,mass\n1,2,5\n", "row 2 has 3 cells"),
        ("id,mass\na,2\nb,3\nTotal,5\n", "row 4 is marked Total"),
        ("id,mas\n1,2\n", "no column mass"),
        ("mass,mass\n1,2\n", "two columns"),
        ("id,mass\n", "no values"),
    ],
)
def test_no_cell_is_dropped_or_guessed(tmp_path, content, said):
    with pytest.raises(InputError, match=said):
        column(tmp_path, content)


def test_a_spreadsheet(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("data")
    for row in (["Weights"], [], ["id", "Mass"], [1, -1.5], [2, 1234.1], [], [3, 7], [4, 0.1 + 0.2]):
        sheet.append(row)
    book.save(tmp_path / "d.xlsx")
    assert list(read_column("d.xlsx", "mass", tmp_path)) == [*VALUES, Rational(3, 10)]
    with pytest.raises(InputError, match="not a spreadsheet"):
        column(tmp_path, "mass\n1\n", "text.xlsx")


def test_columns_in_a_problem(tmp_path):
    column(tmp_path, "id,mass\n1,-1.5\n2,1234.1\n3,7\n")
    text = 'X_1, ..., X_n ~ Population("d.csv" column "mass"); observe X from “d.csv” column “id”'
    problem = read_problem(text, tmp_path)
    assert problem.variables[0].law == Population(VALUES)
    assert list(problem.context.data["X"]) == [1, 2, 3]


def test_paths_stay_inside(tmp_path, monkeypatch):
    inside = tmp_path / "inside"
    inside.mkdir()
    monkeypatch.chdir(inside)
    column(tmp_path, "mass\n1\n")
    (inside / "link.csv").symlink_to(tmp_path / "d.csv")
    for name in ("../d.csv", str(tmp_path / "d.csv"), "link.csv"):
        with pytest.raises(InputError, match="outside"):
            read_column(name, "mass", inside)


def test_a_problem_names_the_files_that_it_reads(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("x\n1\n2\n")
    text = 'X_1, X_2 ~ Population("a.csv" column "x"); find mean(X) at X = "b.csv" column "x"'
    assert read_problem(text, tmp_path).inputs == ((tmp_path / "a.csv").resolve(), (tmp_path / "b.csv").resolve())
