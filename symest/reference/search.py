"""Instances that satisfy every hypothesis, smallest first."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from sympy import MatrixSymbol, Tuple

from symest.errors import SymestError
from symest.frozen import frozen
from symest.model.quantities import Probability, Quantity, Variance
from symest.reference.arithmetic import NoValue, OutOfReach
from symest.reference.constants import EXTREME, POSITIVE, SIGNED, SMALL, UNIT, WIDE, Pool
from symest.reference.instance import ClosedForm, Effort, Instance, InstancePlan
from symest.reference.setting import Requirements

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
_EVENT_LAWS = ((False, 2, True), (True, 4, True), (True, 4, False), (True, 8, True))
# How often a plan is tried with other random numbers, and how many instances may be out of reach.
_TRIES, _PATIENCE = 3, 6
_MAX_EVENTS = 3


@frozen
class Schedule:
    """The sizes and the pools of values that the plans cycle through, and when to stop."""

    plans: int
    effort: int
    scales: tuple[int, ...] = (1, 2, 2, 2, 2, 3, 3, 3, 2, 3, 3, 4, 3, 2, 4, 3, 5, 1, 3, 2, 3, 4, 3)
    pools: tuple[Pool, ...] = (
        SMALL,
        SMALL,
        SMALL,
        SIGNED,
        UNIT,
        SMALL,
        POSITIVE,
        SIGNED,
        WIDE,
        UNIT,
        SIGNED,
        EXTREME,
        WIDE,
    )


BRIEF, THOROUGH = Schedule(9, 5_000), Schedule(26, 20_000)
# A false inequality may fail only in a corner.
BROAD, EXHAUSTIVE = Schedule(100, 5_000), Schedule(400, 60_000)
# Values with nothing special about them, at which an expression is likely to be defined.
TYPICAL = Schedule(14, 8_000, (2, 3, 2, 3, 4, 1, 5), (POSITIVE, UNIT, POSITIVE, SMALL, SIGNED))
LARGER = replace(TYPICAL, plans=6, scales=(3, 4))
GLANCE = replace(TYPICAL, plans=4, effort=2_000)


class InstanceSearch:
    """Iterating gives an instance for each plan that leads to one. `out_of_reach` counts those that were unclear."""

    def __init__(self, setting: Requirements, schedule: Schedule, closed: ClosedForm | None = None) -> None:
        self.setting, self.schedule, self.closed = setting, schedule, closed
        self.out_of_reach = 0

    def __iter__(self) -> Iterator[Instance]:
        effort = Effort()
        for number in range(self.schedule.plans):
            for attempt in range(_TRIES):
                if effort.spent > self.schedule.effort or self.out_of_reach >= _PATIENCE:
                    return
                try:
                    instance = Instance(self.setting, self._plan(number, attempt), self.closed, effort)
                except (NoValue, SymestError):
                    continue
                except OutOfReach:
                    self.out_of_reach += 1
                    continue
                yield instance
                if not instance.has_choices:
                    return
                break

    def _plan(self, number: int, attempt: int) -> InstancePlan:
        scales, pools = self.schedule.scales, self.schedule.pools
        stated = Tuple(*(fact.statement for fact in self.setting.equations))
        laws = _EVENT_LAWS if stated.has(Probability) else _BOUND_LAWS if stated.has(Quantity) else _FREE_LAWS
        linked, outcomes, weighted = laws[number % len(laws)]
        scale = scales[number % len(scales)]
        if not weighted and scale > 2 - stated.has(MatrixSymbol) and self.setting.sizes and stated.has(Variance):
            # A small table cannot give many draws the variances that they are to have.
            outcomes = 0
        pool = pools[number % len(pools)] if attempt < 2 else (UNIT, POSITIVE, SMALL)[number % 3]
        if pool in (POSITIVE, UNIT) and laws is _FREE_LAWS and self.setting.named_events:
            # Such values would make each event certain. This gives a chance to each way in which they may occur.
            outcomes, weighted = 2 ** min(self.setting.named_events, _MAX_EVENTS), True
        return InstancePlan(
            number * _TRIES + attempt,
            scale,
            pool,
            edges=pool in (WIDE, EXTREME),
            linked=linked and (bool(self.setting.open_variables) or number % 2 == 1),
            outcomes=outcomes,
            weighted=weighted,
            solve_for_names=(number + attempt) % 2 == 1,
        )


@lru_cache(maxsize=128)
def typical_instance(setting: Requirements) -> Instance | None:
    """The steps of a derivation mostly share their hypotheses, and each side occurs in two of them."""
    return next(iter(InstanceSearch(setting, GLANCE)), None)
