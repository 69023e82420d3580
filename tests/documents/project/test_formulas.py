"""What authors write in a formula, and what it is read as."""

from pathlib import Path

import pytest

from symest.documents.chains import ChainParser
from symest.documents.reading.files import read_manuscript
from symest.documents.reading.outline import Sentence, outline
from symest.errors import InputError
from symest.notation import name_of


def chains(formula):
    blocks = outline(read_manuscript(Path("notes.tex"), text=rf"\[ {formula} \]"))
    clauses = [clause for block in blocks if isinstance(block, Sentence) for clause in block.clauses]
    parser = ChainParser(clauses)
    return [parser.chain(clause) for clause in clauses]


def sides(formula):
    (chain,) = chains(formula)
    return chain.parsed


def opaque_parts(formula):
    (tree,) = sides(formula)
    return [(node.text, [repr(name) for name in node.children]) for node in tree.walk() if node.kind == "opaque"]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"\dv{f}{x}", r"\frac{d f}{d x}"),
        (r"\dv{x} f", r"\frac{d}{dx} f"),
        (r"\pdv[2]{f}{x}", r"\frac{\partial^2 f}{\partial x^2}"),
        (r"\pdv{f}{x}{y}", r"\frac{\partial^2 f}{\partial x \partial y}"),
        (r"\eval{x^2}_0^1", r"\left. x^2 \right|_0^1"),
        (r"x^2 \biggr|_0^1", r"x^2 \Big|_0^1"),
        (r"\qty(a + b) \pqty{c} \vb{x}", r"(a + b) (c) \mathbf{x}"),
        (r"\int_0^1 {x^2 \dd{x}}", r"\int_0^1 x^2 dx"),
        (r"E\left[\left. X \right| Y\right]", r"E[X \mid Y]"),
        (r"E\left[X \left| Y \right.\right]", r"E[X \mid Y]"),
        (r"a {\color{red}{- b + c}} - t", "a - b + c - t"),
        (r"\only<1>{a}\only<2->{b} + \alt<1>{c}{d}", "b + d"),
        (r"\overset{\wedge}{\theta} + {\bf x} + \mbox{\boldmath $\beta$}", r"\hat\theta + \bm x + \bm\beta"),
        (r"z^{*T} z^{*2}", r"{z^*}^T {z^*}^2"),
        (r"X^\T + X\T", r"X^\top + X^\top"),
        (r"\mathbf{0.35} + \underline{2} + \$1,000", "0.35 + 2 + 1000"),
        (r"P(\cap_{i=1}^n A_i)", r"P(\bigcap_{i=1}^n A_i)"),
        (r"P(X_i < h \text{ for all } i)", r"P(\bigcap_i (X_i < h))"),
        (r"\mathbf{XX}^T", r"\mathbf{X} \mathbf{X}^T"),
        (r"\bar{Y}_{g\cdot} + n_{+j}", r"\bar{Y}_{g.} + n_{\bullet j}"),
        (r"\underset{x \sim q}{\mathbb{E}}[x] + {\rm I\!E}[y] + \mathsf{E} z", r"\E_{x \sim q}[x] + \E[y] + \E z"),
        (r"\widehat{Var}(X) + \mathbb{Var}(X) + \widehat{f(x)}", r"\widehat{\Var}(X) + \Var(X) + \hat{f}(x)"),
        (r"{}_nC_k + {}^nC_{k} + 1.5e-3", r"\binom{n}{k} + \binom nk + (1.5 \times 10^{-3})"),
        (r"\left< x, y \right> + \mid x \mid + X\prime X", r"\langle x, y \rangle + |x| + X'X"),
        (r"\Sigma (x_i - \bar{x})^2", r"\sum (x_i - \bar{x})^2"),
        (r"(X^t X)^t", r"(X^T X)^T"),
        (r"\frac{\delta L}{\delta w}", r"\frac{\partial L}{\partial w}"),
        (r"SS_{tot} + p\text{-value}", r"\mathrm{SS}_\text{tot} + \text{p-value}"),
        (r"\mathbf{\textbf{E}[XY] - cor(X, Y)}", r"\mathbb{E}[XY] - \Corr(X, Y)"),
        (r"P(A \setminus B)", r"P(A \cap \neg B)"),
        (r"\DeclarePairedDelimiterXPP\Ex[1]{\mathbb{E}}[]{}{#1} \Ex*{X}", r"\mathbb{E}[X]"),
    ],
)
def test_two_spellings_of_one_formula(written, plain):
    left, right = sides(f"{written} = {plain}")
    assert left == right
    assert not isinstance(left, InputError)


def test_an_argmin_reaches_over_its_whole_objective():
    (tree,) = sides(r"\arg\min_x -f + g")
    assert repr(tree) == "operator<argmin x empty<> group<{} add<group<{} negative<f>> g>>>"


def test_no_mark_on_a_letter_is_dropped():
    marked = r"""X X^\dagger X^* X^{**} X^\circ X^\perp X^{\text{new}} \underline{X} \ddot{X} \breve{X} \mathcal{X}
        \mathscr{X} \mathfrak{X} \mathbb{X} \mathsf{X} \mathtt{X} \overset{\sim}{X} \overset{\wedge}{X}"""
    assert len({name_of(tree).spelling for tree in sides(" = ".join(marked.split()))}) == len(marked.split())


def test_each_pattern_of_dots_is_a_name_of_its_own():
    patterns = ["1.2", "12.", ".12", "1..", ".1.", "..1", "...", "..", "1.", ".1"]
    trees = sides(" = ".join(f"Y_{{{','.join(pattern)}}}".replace(".", r"\cdot") for pattern in patterns))
    assert len({name_of(tree).spelling for tree in trees}) == len(patterns)


@pytest.mark.parametrize(
    ("formula", "parts"),
    [
        (r"A \otimes B_i + C", [(r"A\otimes B_i", ["A", "subscript<B i>"])]),
        (r"2 (a + b \bmod m)", [(r"a+b\bmod m", ["a", "b", "m"])]),
        (r"|a + b \otimes c| + |d|", [(r"|a+b\otimes c|+|d|", ["a", "b", "c", "d"])]),
        (r"P(\text{has it} \mid \text{tests so})", [(r"\text{has it}", []), (r"\text{tests so}", [])]),
        (r"P(X_i < h \text{ for most } i)", [(r"X_i<h\text{for most}i", ["subscript<X i>", "h", "i"])]),
        (r"1 - P(\text{just k heads})", [(r"\text{just k heads}", ["k"])]),
        (r"1 + m^{\underline{r}}", [(r"m^{\underline{r}}", ["m", "accent<underline r>"])]),
        (r"\fall mr + 2", [(r"\fall mr", ["m", "r"])]),
        (r"2 (a \plus b + c)", [(r"a\plus b+c", ["a", "b", "c"])]),
        (r"F(a) - F(a-)", [("a-", ["a"])]),
        (r"\frac{\partial}{\partial w}", [(r"\frac{\partial}{\partial w}", ["w"])]),
        (r"1 + \int f", [(r"\int f", ["f"])]),
        (r"1 + \operatorname{plim}_n A B", [(r"\operatorname{plim}_n A B", ["n", "A", "B"])]),
        (r"\Des b + (\Des - 1)", []),
    ],
)
def test_what_is_not_understood_is_opaque(formula, parts):
    assert opaque_parts(formula) == parts


@pytest.mark.parametrize("slip", ["(a + )", "(a + b", r"\sum_{=1}^n x_i", "a + * b", "f(a]"])
def test_a_slip_of_typing_is_not_hidden(slip):
    assert isinstance(sides(f"1 = {slip}")[1], InputError)


@pytest.mark.parametrize(
    ("formula", "read"),
    [
        (r"a &= b & c &= d \\ &= e & &= f", ["a = b = e", "c = d = f"]),
        (r"a &= b = \\ &= c", ["a = b = c"]),
        (r"X \not\perp Y, a \not = b, a \ll b", ["X other Y", "a != b", "a other b"]),
        (r"x = 4 \text{ cm}", ["x = 4"]),
        (r"x = 3 \text{ million}", [r"x = juxtaposed<3 opaque<\text{million}>>"]),
        (r"x = 0,5 = y", ["x = list<0 5> = y"]),
        (r"x = a \text{ (say) } + c", [r"x = add<call<a group<() say>> c>"]),
        (r"x = a \text{-} b \mbox{$c$}", ["x = add<a negative<juxtaposed<b c>>>"]),
        (r"x = n \underbrace{a + b}_{c}", ["x = juxtaposed<n group<{} add<a b>>>"]),
        (r"x = a \text{ for } -1 < a", ["x = a", "negative<1> < a"]),
        (r"x = a ~~~ y = b \hspace{1cm} z = c \ \ 0 < c \eqno(2)", ["x = a", "y = b", "z = c", "0 < c"]),
        (r"x = \int a \;\;\; dy", ["x = integral<empty<> empty<> a y>"]),
        (r"x &= a \\ &\quad b \\ &= c", ["x = juxtaposed<a b> = c"]),
        (r"\text{Total cost} &= a \\ \text{Therefore } b &= c", [r"opaque<\text{Total cost}> = a", "b = c"]),
        (r"x = a \pm b", ["x = add<a plusminus<b>>"]),
    ],
)
def test_the_clauses_of_a_display(formula, read):
    def shown(chain):
        return " ".join(f"{tree!r} {sign}" for tree, sign in zip(chain.parsed, [*chain.relations, ""], strict=True))

    assert [shown(chain).strip() for chain in chains(formula)] == read
