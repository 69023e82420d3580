"""The likelihood of rows whose entries depend on each other: the components of a joint law, or a law given others."""

from sympy import And, Expr, S, Tuple

from symest.errors import NotCovered, Undecided
from symest.frozen import frozen
from symest.inference.likelihood.model.records import Recorded, RecordedLaw
from symest.model.families import Moments, Multinomial
from symest.model.families.multivariate import JointDensity, MultivariateNormal
from symest.model.law import Law
from symest.model.variables import Variable, draws_in, stated_joint_law, variable_of


class DensityOfRows(Law):
    """The law of rows that have a joint density. Its args are the laws that it is the product of."""


@frozen
class DependentRows(Recorded):
    """What independent rows bring, each with one draw of every variable in `laws`."""

    laws: tuple[Law, ...] = ()
    log_density: Expr = S.Zero

    @property
    def law(self) -> Law:
        return (RecordedLaw if any(law.discrete for law in self.laws) else DensityOfRows)(*self.laws)

    def log_likelihood(self) -> Expr:
        return self._total(self.log_density)


def dependent_rows(variables: list[Variable]) -> DependentRows:
    """The contribution of variables that are drawn together, or given one another. All of them must be observed."""
    first = variables[0]
    for variable in variables:
        _require_rows(variable, variables)
    blocks = list({variable.block: variable for variable in variables}.values())
    laws = tuple(map(stated_joint_law, blocks))
    rows = [Tuple(*(part.draw() for part in block.components)) for block in blocks]
    pairs = [(law, row if len(row) > 1 else row[0]) for law, row in zip(laws, rows, strict=True)]
    why = "the joint density of a row" if len(blocks) == 1 else "each law, given the variables that it mentions"
    return DependentRows(
        first,
        first,
        cases=tuple((S.One, law.density(row)) for law, row in pairs),
        conditions=tuple(c for law, row in pairs for c in sorted(And.make_args(law.contains(row)), key=str)),
        why=f"{why}; the rows are independent" if first.shape else why,
        laws=laws,
        log_density=sum((law.log_density(row) for law, row in pairs), S.Zero),
    )


def _require_rows(variable: Variable, observed: list[Variable]) -> None:
    """Raises Undecided unless each draw has a stated density, and depends only on observed draws of its own row."""
    law = stated_joint_law(variable)
    if unseen := sorted({*variable.components, *variable.parents} - set(observed), key=str):
        raise NotCovered(f"the likelihood of {variable.name} is not known without {unseen[0].name}")
    in_its_row = all(draw == variable_of(draw).draw() for draw in draws_in(law))
    alike = variable.size == observed[0].size and not draws_in(Tuple(*variable.shape))
    if not (in_its_row and alike and variable.replace_draws and variable.has_stated_dependence):
        raise Undecided(f"the draws of {variable.name} do not fall into independent rows")
    is_joint = law.dimension > 1
    if isinstance(law, Moments | Multinomial) or is_joint != isinstance(law, JointDensity | MultivariateNormal):
        raise Undecided(f"the joint density of {variable.name} has no formula")
