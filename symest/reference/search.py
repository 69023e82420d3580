"""Instances that satisfy every hypothesis, smallest first."""

from collections.abc import Iterator
from itertools import count

from symest.errors import SymestError
from symest.model.quantities import Quantity
from symest.reference.arithmetic import OutOfReach, Undefined
from symest.reference.constants import POSITIVE, SIGNED, SMALL, UNIT, WIDE
from symest.reference.instance import ClosedForm, Effort, Instance, Plan
from symest.reference.setting import Setting

_SCALES = (1, 2, 2, 2, 2, 3, 3, 3, 2, 3, 3, 4, 3, 2, 4, 3, 5, 1, 3, 2, 3, 4, 3)
_POOLS = (SMALL, SMALL, SMALL, SIGNED, UNIT, SMALL, POSITIVE, SIGNED, WIDE, UNIT, SIGNED, POSITIVE, WIDE)
# Whether the open variables are linked, the rows of their table, and whether its weights are open.
_FREE_LAWS = ((True, 2, False), (True, 2, False), (True, 3, False), (True, 2, False), (True, 4, False))
_BOUND_LAWS = (
    (False, 0, False),
    (True, 0, False),
    (True, 2, False),
    (True, 0, False),
    (True, 3, False),
    (True, 4, True),
    (True, 4, False),
)
# A plan that fails is tried again with other random numbers, this many times in all.
_TRIES = 3
_PATIENCE, _EFFORT_A_PLAN = 4, 800


class Search:
    """Iterating gives the instances of the first `plans` plans. `out_of_reach` tells why there may be none."""

    def __init__(self, setting: Setting, plans: int, closed: ClosedForm | None = None, start: int = 0) -> None:
        self.effort = Effort()
        self.setting, self.plans, self.closed, self.start = setting, plans, closed, start
        self.out_of_reach = 0

    def __iter__(self) -> Iterator[Instance]:
        seeds = count(self.start * _TRIES)
        for number in range(self.start, self.start + self.plans):
            for attempt in range(_TRIES):
                if self.effort.spent > _EFFORT_A_PLAN * self.plans:
                    return
                try:
                    instance = Instance(
                        self.setting, self._plan(number, attempt, next(seeds)), self.closed, self.effort
                    )
                except (Undefined, SymestError):
                    continue
                except OutOfReach:
                    self.out_of_reach += 1
                    if self.out_of_reach >= 3 * _PATIENCE:
                        return
                    continue
                yield instance
                break

    def _plan(self, number: int, attempt: int, seed: int) -> Plan:
        bound = any(fact.statement.has(Quantity) for fact in self.setting.equations)
        laws = _BOUND_LAWS if bound else _FREE_LAWS
        linked, outcomes, weighted = laws[number % len(laws)]
        pool = _POOLS[number % len(_POOLS)] if attempt < 2 else (UNIT, POSITIVE, SMALL)[number % 3]
        return Plan(
            seed,
            _SCALES[number % len(_SCALES)],
            pool,
            edges=pool is WIDE,
            linked=linked and (bool(self.setting.open_variables) or number % 2 == 1),
            outcomes=outcomes,
            weighted=weighted,
            solve_for_names=(number + attempt) % 2 == 1,
        )
