"""Normal samples. An orthogonal change of coordinates gives independent normal parts and a chi-squared remainder."""

from sympy import Add, Basic, Dummy, Eq, Expr, Indexed, S, Sum, Tuple, exp, log, sqrt

from symest.algebra.calculus.branching import NoClosedForm
from symest.algebra.calculus.regions import resolved
from symest.algebra.expr.binders import rewrite, substitute, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.model import families as f
from symest.model.variables import Variable, label_of, stated_law
from symest.sampling.laws.atoms import canonical, random_atoms
from symest.sampling.laws.parts import Parts, Told


def of_normal_sample(statistic: Basic, variable: Variable, parts: Parts) -> Basic:
    """A function of weighted sums of the standardised draws, and of the sum of their squares, in terms of parts."""
    case, errors = parts.case, variable.with_law(f.Normal.of(0, 1), variable.name + "'")
    logged = isinstance(variable.law, f.LogNormal)

    def standardised(node: Basic) -> Basic:
        if not (isinstance(node, Indexed) and label_of(node) == variable):
            return node
        mean, variance = stated_law(node).args
        value = mean + sqrt(variance) * errors.draw(node.indices[0])
        return exp(value) if logged else value

    def restored(node: Basic) -> Basic:
        if not (isinstance(node, Indexed) and label_of(node) == errors):
            return node
        draw = variable.draw(node.indices[0])
        mean, variance = stated_law(draw).args
        return ((log(draw) if logged else draw) - mean) / sqrt(variance)

    statistic = canonical(rewrite(statistic, standardised), case, together=True)
    atoms = [atom for atom in random_atoms(statistic) if atom.has(errors)]
    squares = [atom for atom in atoms if _is_sum_of_squares(atom, errors)]
    # The plain total comes first, so that a centred sum is one part.
    lines = sorted((a for a in atoms if a not in squares), key=lambda a: (isinstance(a, Indexed), a.count_ops()))
    images, normals = _orthogonalised(lines, [rewrite(line, restored) for line in lines], errors, parts)
    for atom in squares:
        explained, freedom = Add(*(z**2 for z in normals)), atom.args[1][2] - len(normals)
        images[atom] = explained
        if freedom != 0:
            case.require(case.positive(freedom))
            reason = (
                "the draws are independent and normal (Cochran's theorem)"
                if normals
                else "it is a sum of squares of independent standard normal variables"
            )
            rest = parts.add(f.ChiSquared.of(freedom), rewrite(atom, restored) - explained, reason, "qvw")
            images[atom] += rest
            if normals:
                others = Tuple(*normals) if normals[1:] else normals[0]
                case.trail.append(Told("By the same theorem, {} is independent of {}.", (rest, others), True, True))
    return substitute(statistic, images)


def _is_sum_of_squares(atom: Expr, errors: Variable) -> bool:
    return isinstance(atom, Sum) and atom == sum_over(
        errors.draw(atom.args[1][0]) ** 2, atom.args[1][0], 1, errors.size
    )


def _weights(atom: Expr, errors: Variable, i: Expr) -> Expr:
    """The weight of draw i in a linear atom."""
    if isinstance(atom, Indexed):
        return Indicator(Eq(i, atom.indices[0]))
    if isinstance(atom, Sum) and len(atom.args) == 2 and atom.args[1][1] == 1:
        term, (index, _, last) = atom.args
        weight = term / errors.draw(index)
        if not random_atoms(weight):
            return substitute(weight, {index: i}) * (1 if last == errors.size else Indicator(i <= last))
    raise NoClosedForm("it is not a function of linear forms and one sum of squares")


def _orthogonalised(lines: list[Expr], meanings: list[Expr], errors: Variable, parts: Parts) -> tuple[dict, list]:
    """Each line as a combination of standard normal parts, and those parts, by Gram and Schmidt's process."""
    case, i = parts.case, Dummy("i")
    weights = [_weights(line, errors, i) for line in lines]
    images: dict[Basic, Expr] = {}
    # Each part, with the length and the weights of the direction that it lies in.
    basis: list[tuple[Expr, Expr, Expr]] = []

    def inner(left: Expr, right: Expr) -> Expr:
        return resolved(case.normal(sum_over(left * right, i, 1, errors.size)), case)

    for line, meaning, weight in zip(lines, meanings, weights, strict=True):
        shares = [inner(weight, direction) / square for _, square, direction in basis]
        along = Add(*(share * sqrt(square) * z for share, (z, square, _) in zip(shares, basis, strict=True)))
        rest = weight - Add(*(share * direction for share, (_, _, direction) in zip(shares, basis, strict=True)))
        square = case.factored(inner(rest, weight))
        images[line] = along
        if square != 0:
            case.require(case.positive(square))
            reason = "it is a linear combination of independent normal variables"
            if basis:
                reason += ", uncorrelated with those before it and so independent of them"
            z = parts.add(f.Normal.of(S.Zero, S.One), (meaning - along) / sqrt(square), reason, "z")
            basis.append((z, square, rest))
            images[line] += sqrt(square) * z
    return images, [z for z, _, _ in basis]
