"""Checks on a worked solution before it is shown."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from sympy import Basic, Indexed, IndexedBase, Integer, Symbol, Tuple
from sympy.core.function import AppliedUndef

from symest.algebra.expr.binders import rewrite, substitute
from symest.errors import SymestError
from symest.model.context import Context
from symest.model.quantities import Quantity
from symest.model.variables import Definition, label_of, unfold
from symest.proof.counterexamples import related
from symest.proof.relevance import relevant
from symest.proof.verdicts import RELATIONS, decide_step
from symest.reference import Instance, InstancePlan, NoValue, OutOfReach, Requirements, describe
from symest.reference.constants import POSITIVE, SMALL, UNIT
from symest.results.records import Claim, Counterexample, Result, Verdict
from symest.results.steps import Equation, Remark, Step, listing, say
from symest.results.unevaluated import plain

SIZES = (2, 3, 4)


def confirm(steps: Iterable[Step], context: Context) -> Iterator[tuple[Equation, Verdict]]:
    """Decide each equation that is a claim, under the definitions that the steps before it make."""
    defined: dict[Basic, tuple[Basic, Basic]] = {}
    last = None
    for step in steps:
        if not isinstance(step, Equation):
            continue
        left, last = last if step.left is None else step.left, step.right
        if left is None or step.relation not in RELATIONS:
            continue
        left, right = (plain(side) for side in (left, step.right))
        if step.role == "definition" and _key(left) is not None:
            defined[_key(left)] = left, _spelled_out(right, defined)
        elif step.role == "claim":
            yield (
                step,
                decide_step(Claim(_spelled_out(left, defined), _spelled_out(right, defined), step.relation), context),
            )


def _key(name: Basic) -> Basic | None:
    label = label_of(name)
    return name.func if isinstance(name, AppliedUndef) else None if isinstance(label, Definition) else label


def _spelled_out(expr: Basic, defined: Mapping[Basic, tuple[Basic, Basic]]) -> Basic:
    def meaning(node: Basic) -> Basic:
        if _key(node) not in defined or isinstance(node, IndexedBase):
            return node
        name, body = defined[_key(node)]
        if type(name) is not type(node):
            return node
        if isinstance(node, AppliedUndef | Indexed):
            skip = isinstance(node, Indexed)
            return substitute(body, dict(zip(name.args[skip:], node.args[skip:], strict=False)))
        return body

    return rewrite(expr, meaning) if defined else expr


@dataclass(frozen=True)
class Recheck:
    """The sizes at which a formula was really compared with enumeration, and the instance where it failed, if any."""

    sizes: tuple[Mapping[Symbol, int], ...] = ()
    failure: Counterexample | None = None

    @property
    def remark(self) -> Remark | None:
        if not self.sizes or self.failure is not None:
            return None
        names = list(self.sizes[0])
        if not names:
            return Remark("Checked by direct computation on a small example.")
        rows = [Tuple(*row.values()) if len(names) > 1 else Integer(*row.values()) for row in self.sizes]
        return Remark(
            say("Checked by direct computation at {} = {}.", Tuple(*names) if names[1:] else names[0], listing(rows))
        )


def recheck(subject: Basic, result: Result, context: Context) -> Recheck:
    """Compare a general formula with the definition of `subject`, once at each small size. No closed form is used."""
    if not isinstance(result.value, Basic) or not unfold(subject).has(Quantity) or context.data:
        return Recheck()
    sides = Tuple(unfold(subject), unfold(result.value))
    setting = Requirements(sides, relevant(context.facts, sides), result.conditions)
    sizes: list[Mapping[Symbol, int]] = []
    for scale in SIZES if setting.sizes else SIZES[:1] * bool(setting.names):
        for seed, pool in enumerate((POSITIVE, UNIT, SMALL, POSITIVE, UNIT)):
            try:
                instance = Instance(setting, InstancePlan(seed + 5 * scale, scale, pool, linked=seed % 2 == 0))
                left, right = map(instance.value, sides)
                agrees = related(left, "=", right)
            except (NoValue, SymestError):
                continue
            except OutOfReach:
                return Recheck(tuple(sizes))
            if not agrees:
                return Recheck(tuple(sizes), Counterexample(describe(instance), left, right))
            checked = {name: int(instance.value(name)) for name in setting.sizes}
            sizes += [checked] * (checked not in sizes)
            break
    return Recheck(tuple(sizes))
