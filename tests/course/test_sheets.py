import re
from decimal import Decimal
from html import unescape
from io import BytesIO
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

import pytest
from sympy import Rational

from symest.course.sheets import sheet
from symest.errors import InputError, InvalidQuestion
from symest.render.formula.text import text_of

TANKS = r"""
title "Tanks ]]> <b>"
text "Of {m} tanks we see {n}, out of {c} possible samples."
vary m in {2, ..., 9}
vary n in {2, 3, 4}
assume n < m
c = m^n
X_1, ..., X_n ~ Population(1, ..., m)
find E(max(X)), Var(X_1) t
prove E(X_1) = m/2
"""


@pytest.fixture(scope="module")
def made():
    return sheet([TANKS], variants=8, seed=1)


def numbers_in(solution):
    return [int(word) for word in text_of(solution.problem.story[0]).replace(",", " ").split() if word.isdigit()]


def test_variants_are_different_allowed_tidy_and_right(made):
    drawn = [numbers_in(solution) for (solution,) in made.variants]
    assert len(set(map(tuple, drawn))) == 8
    for (m, n, samples), (solution,) in zip(drawn, made.variants, strict=True):
        mean = solution.answers[0].final
        assert (n < m, samples) == (True, m**n)
        assert mean == sum(Rational(k * (k**n - (k - 1) ** n), m**n) for k in range(1, m + 1))
        assert mean.p < 1000


def test_the_seed_decides_the_sheet_wherever_it_is_made(made):
    assert sheet([TANKS], variants=8, seed=1, timeout=60).files() == made.files()
    assert sheet([TANKS], variants=8, seed=2).questions(1) != made.questions(1)


def test_the_sheet_gives_no_answer_away(made):
    assert "Answer" in made.key(1)
    assert "Answer" not in made.questions(1)
    assert "% symest:" not in made.questions(1)


def test_problems_with_few_variants_still_make_different_sheets():
    coin = "vary n in {2, 3}; X ~ Binomial(n, 1/2); find E(X)"
    assert len({tuple(s.answers[0].final for s in variant) for variant in sheet([coin, coin], 4).variants}) == 4
    with pytest.raises(InvalidQuestion, match="only 4"):
        sheet([coin, coin], 5)


def test_impossible_assumptions_are_named():
    with pytest.raises(InputError, match="no values"):
        sheet("vary n in {2, 3}; assume n > 5; X ~ Binomial(n, 1/2); find E(X)")


def questions_in(sheet):
    return [question for question in fromstring(sheet.moodle().encode()) if question.get("type") != "category"]


def blanks_in(question):
    """(weight, type, [(is right, answer, feedback)]) for each blank, cut and decoded as Moodle does it."""
    blanks = []
    for weight, kind, body in re.findall(r"\{(\d+):([A-Z_]+):(.*?)(?<!\\)\}", question.findtext("questiontext/text")):
        options = [re.fullmatch(r"(=|%0%)(.+?)(?:(?<!&)(?<!&amp;)#(.*))?", option) for option in body.split("~")]
        blanks.append((int(weight), kind, [(o[1] == "=", unescape(o[2]), unescape(o[3] or "")) for o in options]))
    return blanks


def test_moodle_keeps_the_parts_together_and_marks_them_all(made):
    questions = questions_in(made)
    assert [question.get("type") for question in questions] == ["cloze"] * 8
    for question, (solution,) in zip(questions, made.variants, strict=True):
        number, formula, claim = blanks_in(question)
        value, error = map(Decimal, number[2][0][1].split(":"))
        assert abs(value - Decimal(f"{Decimal(solution.answers[0].decimal):.3g}")) <= error < 0.01
        assert [right for right, _, _ in formula[2]].count(True) == 1 < len({text for _, text, _ in formula[2]})
        assert claim[2][0][:2] == (True, "False")
        assert "<b>" not in question.findtext("questiontext/text")
        assert "Tanks ]]> <b>" in unescape(question.findtext("questiontext/text"))
        assert "Answer" in question.findtext("generalfeedback/text")
        assert "class=" not in question.findtext("generalfeedback/text")


WORDED = r"""
text "A coin with $P(H) = p$ is tossed {n} times, for $5 and not $10. {1:SA:=x} is no blank."
vary n in {4}
X_1, ..., X_n ~ Bernoulli(p)
prior p ~ Beta(1, 1)
hide model
ask "Give the mean and variance of $\bar X$, where $n = {n}$ and $p = 1/2$." [3]
find E(mean(X)), Var(mean(X)) at p = 1/2
find Bayes(p) at X = (1, 0, 1, 1)
find Var(sum(X))
find Sufficient(p)
"""


@pytest.fixture(scope="module")
def worded():
    return sheet(WORDED, tolerance="1%")


def test_a_sheet_is_in_words(worded):
    text = " ".join(worded.questions(format="text").split())
    assert "A coin with P(H) = p is tossed 4 times, for $5 and not $10." in text
    assert "(a) Give the mean and variance of X̄, where n = 4 and p = 1/2. [3 marks]" in text
    assert "(b) Find the posterior mean of p when X = (1, 0, 1, 1)." in text
    assert "Bernoulli" not in text
    assert "Bernoulli" in worded.key(format="text")
    assert len(worded.key(brief=True)) < len(worded.key()) / 2


def test_slips_reach_the_student_of_a_quiz(worded):
    cloze, essay = questions_in(worded)
    mean, variance, _, formula = blanks_in(cloze)
    assert [blank[0] for blank in blanks_in(cloze)] == [3, 3, 2, 2]
    assert mean[2][0] == (True, "0.5:0.005", "")
    assert (False, "0.25:0.0025", "This is the standard deviation, not the variance.") in variance[2]
    assert formula[2][0] == (True, r"\(4 p (1 - p)\)", "")
    assert any("standard deviation" in feedback for _, _, feedback in formula[2])
    assert "sufficient" in essay.findtext("questiontext/text")


def test_canvas_gets_the_same_questions(worded):
    with ZipFile(BytesIO(worded.canvas())) as package:
        path = fromstring(package.read("imsmanifest.xml")).find(".//{*}file").get("href")
        items = fromstring(package.read(path)).findall(".//{*}item")
        settings = fromstring(package.read(path.split("/")[0] + "/assessment_meta.xml"))
    assert settings.findtext("{*}points_possible") == "6"
    fields = [[entry.text for entry in item.findall(".//{*}fieldentry")] for item in items]
    assert [kind.split("_")[0] for kind, _ in fields] == ["numerical"] * 3 + ["multiple", "essay"]
    assert [marks for _, marks in fields] == ["1.5", "1.5", "1", "1", "1"]
    assert [items[0].findtext(f".//{{*}}{end}") for end in ("vargte", "varlte")] == ["0.495", "0.505"]
    right = items[3].findtext(".//{*}respcondition[@continue='No']//{*}varequal")
    assert items[3].findtext(f".//{{*}}response_label[@ident='{right}']//{{*}}mattext") == r"\(4 p (1 - p)\)"


VALUES = [101 + 7 * k for k in range(25)]
LISTED = ", ".join(map(str, VALUES))


@pytest.mark.parametrize(
    ("problem", "numbers"),
    [
        ("X_1, ..., X_n ~ Poisson(l); observe X = (0: 109, 1: 65, 2: 22); find sum(X)", [109, 65, 22]),
        (f"X_1, ..., X_n ~ Poisson(l); hide model; find sum(X) at X = ({LISTED})", VALUES),
        (f"X ~ Population({LISTED}, 900); find E(X)", VALUES),
        (f"x = ({LISTED}); y = ({LISTED.replace(',', '.5,')}); find sum(x y)", [*VALUES, "101.5", "269.0"]),
    ],
)
def test_a_student_is_given_all_the_data(problem, numbers):
    made = sheet(problem)
    for text in (made.questions(), questions_in(made)[0].findtext("questiontext/text")):
        assert {str(number) for number in numbers} <= set(re.findall(r"\d+(?:\.\d+)?", text))


def test_long_data_go_in_a_file_beside_the_sheet():
    values = [f"{k * 37 % 1000 / 10 - 5:.1f}" for k in range(201)]
    files = sheet(f"x = ({', '.join(values)}); find sum(x)").files("text")
    assert files["data-01-problem-1.csv"].split() == ["x", *values]
    assert "data-01-problem-1.csv" in files["sheet-01.txt"]


def test_the_ends_of_a_narrow_interval_need_more_digits():
    made = sheet("X_1, ..., X_4 ~ N(mu, 1); observe X = (500, 501, 499, 500); find CI(mu, 0.95)")
    blanks = re.findall(r"end, to 4 significant digits: \{1:NUMERICAL:=(\d+\.\d\d)\d*:([\d.]+)\}", made.moodle())
    assert blanks == [("499.02", "0.05001"), ("500.97", "0.05001")]
