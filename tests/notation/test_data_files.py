import re
from zipfile import ZipFile

import openpyxl
import pytest
from sympy import Rational

from symest.errors import InputError
from symest.model.populations import Population
from symest.notation import files, read_problem, read_text
from symest.notation.data.columns import read_column, read_columns
from symest.problems import solve_text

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


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "d.xlsx")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("a,mass\nx,1\ny,3\nAverage,2.1\n", "row 4 is marked Average"),
        ("a,mass\nx,1\ny,3\nSubtotal,4\n" + "z,1\n" * 20, "row 4 is marked Subtotal"),
        ("a,mass\nEast,1\nEast,3\nEast Total,4\nWest,1\n", "row 4 is marked East Total"),
        ("a,mass\nx,1\ny,3\nz,5\n\nMax,5\n", "row 6 stands apart"),
        ("id,mass\n1,1\n2,3\n,4\n", "row 4 stands apart"),
        ("id,mass\n1,1\n2,3\n3,3\nKeskiarvo,2.33\n", "row 5 stands apart"),
        ('"mass"\n"1" 150\n"2" 250\n', "row 2 has a quote"),
        ("mass\n1,15\n2,25\n3,7\n", "their own numbers"),
        ('mass,a\n1,"5 in\n2,x\n3,y\n', "row 2 has a quote"),
        ('mass,a\n1,"\n2,"\n3,y\n', "quote in row 2"),
        ("mass\n12%\n0.3\n", "row 2 is not in the unit"),
    ],
)
def test_a_column_with_two_meanings_is_refused_with_its_row(tmp_path, content, said):
    with pytest.raises(InputError, match=said):
        column(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "total"),
    [
        ("method,mass\nmedian,1\nmean,3\nmode,5\n", 9),
        ("op,mass\nrepair,1\ntotal hip,3\ntotal hip,5\ndim sum,1\n", 10),
        ("name,mass\nAnna,3\nBen,4\nMax,6\n", 13),
        ("mass\n1\n2\n3\n", 6),
        ("mass,B,winner\n10,5,mass\n2,6,B\n", 12),
        ("a,mass\nx,12%\ny,15.5%\n", Rational(11, 40)),
        ('a,mass\n"two\nlines" ,$1\ny,-$3\n', -2),
    ],
)
def test_a_column_with_one_meaning_is_read(tmp_path, content, total):
    assert sum(column(tmp_path, content)) == total


def test_a_heading_may_be_a_number_but_a_value_is_no_heading(tmp_path):
    column(tmp_path, "mass,1,2\n1,5,7\n2,6,3\n3,4,1\n")
    assert list(read_column("d.csv", "1", tmp_path)) == [5, 6, 4]
    with pytest.raises(InputError, match="no column 6"):
        read_column("d.csv", "6", tmp_path)


@pytest.mark.parametrize(
    ("cells", "said"), [([1, 2, "#N/A"], "N/A' in row 4"), ([1.5, "1.500"], "1.500 in row 3"), ([1, True], "row 3")]
)
def test_errors_and_doubtful_text_in_a_spreadsheet(tmp_path, cells, said):
    workbook(tmp_path, data=[["mass"], *([cell] for cell in cells)])
    with pytest.raises(InputError, match=said):
        read_column("d.xlsx", "mass", tmp_path)


def test_a_total_is_known_by_its_formula(tmp_path):
    workbook(tmp_path, data=[["mass"], [1], [3], ["=SUM(A2:A3)"]], other=[["size"], [1], [3], [5]])
    with ZipFile(tmp_path / "d.xlsx") as plain, ZipFile(tmp_path / "saved.xlsx", "w") as saved:
        for name in plain.namelist():
            saved.writestr(name, re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>4</v>", plain.read(name)))
    with pytest.raises(InputError, match="row 4 is computed"):
        read_column("saved.xlsx", "mass", tmp_path)
    assert list(read_column("saved.xlsx", "size", tmp_path)) == [1, 3, 5]


def test_a_named_sheet_with_missing_values(tmp_path):
    workbook(tmp_path, old=[["a"], [9]], new=[["a", "b"], [1.125, 1], [None, 2], ["2,5", "NA"], [3, 4]])
    with pytest.raises(InputError, match="each have a column"):
        read_column("d.xlsx", "a", tmp_path)
    first = 'x = "d.xlsx" sheet "new" column "a" skipping missing'
    solution = solve_text(f"{first}; find sum(x)", folder=tmp_path)
    assert solution.answers[0].final == Rational(53, 8)
    assert "1 row has a missing value" in solution.render()
    with pytest.raises(InputError, match="paired wrongly"):
        read_problem(f'{first}; y = "d.xlsx" sheet "new" column "b" skipping missing', tmp_path)
    both = read_columns("d.xlsx", ["a", "b"], tmp_path, "new", skipping=True)
    assert (list(both.values[1]), both.skipped) == ([1, 4], (3, 4))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("find 1½ + 2 ¼", Rational(15, 4)),
        ("find 1.200.000", None),
        ("find 1.5½", None),
        ("X1, . . . , Xn ∼ Poisson(3); ﬁnd E(Xi) + E(Xn)", 6),
        ("𝑌1, …, 𝑌𝑚 ∼ Poisson(3); find E(𝑌1 + · · · + 𝑌𝑚)/𝑚", 3),
        ('text "He said “hi” to «me»."; find 2', 2),
        (f"find sqrt({'7' * 300})^2", int("7" * 300)),
    ],
    ids=range(7),
)
def test_pasted_text_is_read_rightly_or_refused(text, value):
    assert solve_text(text).answers[0].final == value
