"""Random variables and defined names. Each carries its meaning inside the expressions that mention it."""

from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import Any

from sympy import Basic, Dummy, Expr, Indexed, IndexedBase, MatrixSymbol, S, Symbol, Tuple
from sympy.core.symbol import Str

from symest.algebra.expr.binders import free_names, rebuild, substitute
from symest.algebra.expr.exact import exact
from symest.algebra.expr.values import Label
from symest.errors import InvalidQuestion, Undecided
from symest.model.law import Law, MultivariateLaw


class Position(Dummy):
    """The subscript of a general term. It is shown as i, j or k, but differs from every name that a user can write."""

    __slots__ = ()

    def _sympystr(self, printer: Any) -> str:
        return self.name


# The subscripts of a draw, in a law that varies by draw, in the size of a row, and in the body of a definition.
POSITIONS = tuple(Position(name, dummy_index=-axis) for axis, name in enumerate("ijk", 1))
POSITION = POSITIONS[0]
MAX_AXES = len(POSITIONS)
_ABSENT = Tuple()


class Shaped(Label):
    """The label of one value, or of the terms `IndexedBase(label)[i, j, ...]`.

    `content[0]` says what the general term is, and `content[1]` is the shape. The label binds the POSITIONS in both.
    """

    __slots__ = ()

    @property
    def shape(self) -> tuple[Expr, ...]:
        """The size of each axis, none for a single value. A size may depend on earlier positions, as n[i] does."""
        return self.content[1].args

    @property
    def size(self) -> Expr | None:
        """The size of the one axis, or None for a single value. An array is refused, so it is never taken for less."""
        if len(self.shape) > 1:
            raise Undecided(f"{self.name} has several subscripts, which no method for this question covers")
        return self.shape[0] if self.shape else None

    @property
    def positions(self) -> tuple[Position, ...]:
        """The subscripts of the general term."""
        return POSITIONS[: len(self.shape)]

    def at(self, *subscripts: Any) -> Expr:
        """X[i, j], or the name itself when it is single. With no `subscripts`, the general term."""
        return _term_of(self, *(subscripts or self.positions)) if self.shape else self

    def shape_at(self, *subscripts: Expr) -> tuple[Expr, ...]:
        """The shape, with these subscripts in the sizes that depend on them."""
        return tuple(at_subscripts(size, subscripts) for size in self.shape)

    @property
    def hidden_names(self) -> frozenset[Symbol]:
        return _names_inside(self)


class Variable(Shaped):
    """A random variable, a sample, or an array of draws when `size` is a tuple.

    The draws are independent, given the variables that their law or their size mentions. The exceptions are the cells
    of a multinomial, and draws without replacement, where the last subscript runs within one population. Variables
    that share a MultivariateLaw each list the names of all its `components`.

    Without `independent`, or with no `law`, only stated facts limit the joint law, and the moments are finite.
    Ask `model.dependence` what is independent of what. An `identity` tells apart samples that are alike in all else.

    >>> u = Variable("u", se.Poisson(mu), size=(n, 3))
    >>> u.at(1, 2), u.shape, u.is_plain
    (u[1, 2], (n, 3), False)
    """

    __slots__ = ()

    def __new__(
        cls,
        name: str,
        law: Law | None = None,
        size: Any = None,
        replace: bool = True,
        independent: bool = True,
        *,
        components: Iterable[str] = (),
        identity: int = 0,
    ) -> "Variable":
        names = tuple(components)
        law = None if law is None else law.of_sample("".join(names) or name)
        shape = checked_shape(size)
        if law is not None:
            _check_law(law, shape, replace, names)
        flags = map(exact, (replace, independent and law is not None))
        return cls.holding(name, _ABSENT if law is None else law, shape, *flags, Tuple(*map(Str, names)), S(identity))

    @property
    def law(self) -> Law | None:
        """The law of the general term, given the variables that it mentions. A component has its marginal law."""
        if self.content[4]:
            return _marginal(self.content[0], self.component)
        return _present(self.content[0])

    @property
    def joint_law(self) -> Law | None:
        """The law that the `components` share. For a variable declared alone, its own."""
        return _present(self.content[0])

    @property
    def components(self) -> tuple["Variable", ...]:
        """The variables that are drawn together with this one, in order, itself among them."""
        return tuple(self.holding(name.name, *self.content) for name in self.content[4]) or (self,)

    @property
    def component(self) -> int:
        """Its place among the `components`, from 0."""
        return self.content[4].index(Str(self.name)) if self.content[4] else 0

    @property
    def block(self) -> Hashable:
        """A key that the `components` share with each other, and with no other variable."""
        return self.content if self.content[4] else self

    @property
    def parents(self) -> frozenset["Variable"]:
        """The variables that its law or its size mentions."""
        return _parents_of(self)

    @property
    def has_stated_dependence(self) -> bool:
        """Whether the declarations fix its joint law with the other variables, so that it is not left to facts."""
        return bool(self.content[3])

    @property
    def is_plain(self) -> bool:
        """Whether it has at most one subscript, one component, and nothing random in its law or its size."""
        return len(self.shape) <= 1 and not self.content[4] and not self.parents

    @property
    def replace_draws(self) -> bool:
        return bool(self.content[2])

    @property
    def independent(self) -> bool:
        """Whether it is independent of every variable but those whose laws mention it."""
        return self.has_stated_dependence and not self.content[4] and not self.parents

    @property
    def varies(self) -> bool:
        """Whether the law differs from draw to draw."""
        return bool(self.shape) and not free_names(self.content[0]).isdisjoint(self.positions)

    @property
    def has_independent_draws(self) -> bool:
        """Whether it is a plain sample whose draws are independent of each other and of everything else."""
        return len(self.shape) == 1 and self.independent and self.replace_draws and not self.content[0].joint

    @property
    def iid(self) -> bool:
        """Whether it is a plain, independent variable, or a sample with independent draws from one law."""
        if not self.shape:
            return self.independent and not self.content[0].joint
        return self.has_independent_draws and not self.varies

    def draw(self, *subscripts: Any) -> Expr:
        """X[i], or the variable itself when it is single. With no `subscripts`, the general draw."""
        return self.at(*subscripts)

    def with_law(self, law: Law, name: str | None = None) -> "Variable":
        """A variable that is drawn in the same way from `law`. Two that differ stay different."""
        return self.holding(name or self.name, law, *self.content[1:])


class Definition(Shaped):
    """A name for `body`. With a `size` it labels a sequence or an array, and the body is its general term.

    >>> unfold(Definition("y", 2 * POSITION, size=n).at(3))
    6
    """

    __slots__ = ()

    def __new__(cls, name: str, body: Basic, size: Any = None) -> "Definition":
        return cls.holding(name, exact(body), checked_shape(size))

    @property
    def body(self) -> Basic:
        return self.content[0]


class Sealed(Tuple):
    """The samples that an estimator is formed from. `unfold` leaves their names in place."""


def checked_shape(size: Any) -> Tuple:
    """A size, a tuple of sizes or None, as a shape. A size that differs by row comes as a Sequence.

    >>> checked_shape((n, 3)), checked_shape(None)
    ((n, 3), ())
    """
    sizes = size if isinstance(size, tuple | Tuple) else () if size is None else (size,)
    shape = Tuple(*(exact(getattr(each, "general_term", each)) for each in sizes))
    if len(shape) > MAX_AXES:
        raise InvalidQuestion(f"an array has at most {MAX_AXES} subscripts")
    for axis, each in enumerate(shape):
        if not isinstance(each, Expr) or (each.is_number and not (each.is_Integer and each >= 0)):
            raise InvalidQuestion(f"a size must be a positive integer, not {each}")
        if not free_names(each).isdisjoint(POSITIONS[axis:]):
            raise InvalidQuestion(f"the size {each} can depend only on the subscripts before its own")
    return shape


def _check_law(law: Law, shape: Tuple, replace: bool, components: tuple[str, ...]) -> None:
    if isinstance(law, MultivariateLaw) != bool(components) or law.dimension != max(len(components), 1):
        raise InvalidQuestion(f"a draw from this law has {law.dimension} component(s), and each needs one name")
    if len(set(components)) < len(components):
        raise InvalidQuestion("the components of a draw need different names")
    if not replace and law.population_size() is None:
        raise InvalidQuestion("only a Population can be drawn from without replacement")
    if not replace and shape and POSITIONS[len(shape) - 1] in free_names(law):
        raise InvalidQuestion("draws without replacement come from one population, so it cannot vary by draw")


def at_subscripts(general: Any, subscripts: Iterable[Expr]) -> Any:
    """A general term, law or size, with these subscripts in place of the POSITIONS.

    >>> at_subscripts(POSITIONS[0] - POSITIONS[1], (n, 1))
    n - 1
    """
    return substitute(general, dict(zip(POSITIONS, map(S, subscripts), strict=False)))


def label_of(expr: Basic) -> Symbol | None:
    """The name behind X, X[i] or a matrix symbol; None for any other expression.

    >>> label_of(se.Random("X", n)[1])
    X
    """
    if isinstance(expr, Indexed):
        expr = expr.base
    if isinstance(expr, IndexedBase | MatrixSymbol):
        expr = expr.args[0]
    return expr if isinstance(expr, Symbol) else None


def subscripts_of(term: Basic) -> tuple[Expr, ...]:
    """The subscripts of a term; none for a single name.

    >>> subscripts_of(se.Random("X", (n, n))[1, 2])
    (1, 2)
    """
    return tuple(term.indices) if isinstance(term, Indexed) else ()


def is_whole_sequence(expr: Basic) -> bool:
    """Whether `expr` is X for all of X_1, ..., X_n, as against one of its terms.

    >>> X = Variable("X", size=n)
    >>> is_whole_sequence(X), is_whole_sequence(X.draw(1))
    (True, False)
    """
    label = label_of(expr)
    return not isinstance(expr, Indexed) and isinstance(label, Shaped) and bool(label.shape)


def variable_of(draw: Expr) -> Variable:
    """The variable that `draw` is a draw of.

    >>> variable_of(se.Random("X", n)[1]).size
    n
    """
    variable = label_of(draw)
    assert isinstance(variable, Variable)
    return variable


def law_of(draw: Expr) -> Law | None:
    """The law of X or X[k], with k put in where the law varies by draw. It is given any variables that it mentions.

    >>> law_of(se.Sample("X", se.Poisson(se.Constants("t", size=n)), n)[2])
    Poisson(t[2])
    """
    variable = variable_of(draw)
    return at_subscripts(variable.law, subscripts_of(draw)) if variable.varies else variable.law


def stated_law(draw: Expr) -> Law:
    """The law of a draw, or of the general term of a sample. It raises Undecided where none is stated.

    >>> stated_law(se.Sample("X", se.Poisson(mu)))
    Poisson(mu)
    """
    law = law_of(draw)
    if law is None:
        raise Undecided(f"the distribution of {variable_of(draw).name} is not stated")
    return law


def stated_joint_law(variable: Variable) -> Law:
    """The law that a variable shares with its fellow components. It raises Undecided where none is stated.

    >>> stated_joint_law(se.Sample("X", se.Poisson(mu)))
    Poisson(mu)
    """
    if variable.joint_law is None:
        raise Undecided(f"the distribution of {variable.name} is not stated")
    return variable.joint_law


@lru_cache(maxsize=1 << 14)
def variables_in(expr: Basic) -> frozenset[Variable]:
    """Every variable that `expr` mentions, also through definitions, but not through laws.

    >>> set(variables_in(se.Random("X", n).mean()))
    {X}
    """
    if isinstance(expr, Variable):
        return frozenset([expr])
    return frozenset().union(*map(variables_in, [expr.body] if isinstance(expr, Definition) else expr.args))


def with_ancestors(variables: Iterable[Variable]) -> frozenset[Variable]:
    """The variables, their parents, the parents of those, and so on.

    >>> Y = se.Sample("Y", se.Bernoulli(se.Sample("Q", se.Uniform(0, 1))))
    >>> sorted(with_ancestors([Y]), key=str)
    [Q, Y]
    """
    found = frozenset(variables)
    return found.union(*(with_ancestors(variable.parents) for variable in found))


def names_within(expr: Basic) -> set[Symbol]:
    """Every free name, also in the laws, sizes and definitions that names carry.

    >>> sorted(names_within(se.Sample("X", se.Poisson(mu), n)[1]), key=str)
    [X, mu, n]
    """
    names = free_names(expr)
    return set(names).union(*(name.hidden_names for name in names if isinstance(name, Label)))


def has_constants(expr: Basic) -> bool:
    """Whether `expr`, or a law, a size or a definition in it, has a name other than those of draws and statistics.

    >>> has_constants(se.Sample("X", se.Poisson(mu), 3)[1]), has_constants(se.Sample("X", se.Poisson(2), 3)[1])
    (True, False)
    """
    return not all(map(variables_in, names_within(expr)))


@lru_cache(maxsize=1 << 12)
def _names_inside(label: Label) -> frozenset[Symbol]:
    return frozenset().union(*map(names_within, label.content)).difference(POSITIONS)


def draws_in(expr: Basic) -> set[Expr]:
    """The X and X[k] that an unfolded `expr` mentions. The index may be a bound one.

    >>> draws_in(mu + se.Random("X", n)[1] ** 2)
    {X[1]}
    """
    if isinstance(label_of(expr), Variable):
        return {expr}
    return set().union(*map(draws_in, expr.args)) if variables_in(expr) else set()


@lru_cache(maxsize=1 << 12)
def unfold(expr: Basic, kept: frozenset[str] = frozenset()) -> Basic:
    """`expr` with every defined name replaced by what it stands for, but for the names `kept`.

    >>> unfold(Definition("T", 1 + Definition("U", 2 * mu)))
    2*mu + 1
    """
    label = label_of(expr)
    if isinstance(label, Definition) and label.name not in kept and not isinstance(expr, IndexedBase):
        return unfold(meaning(expr), kept)
    if isinstance(expr, Sealed | IndexedBase | MatrixSymbol):
        return expr
    args = tuple([unfold(arg, kept) for arg in expr.args])
    # The cache may give an equal part that is another object, for which `rebuild` would evaluate the node again.
    return expr if args == expr.args else rebuild(expr, args)


def meaning(name: Expr) -> Basic:
    """What T or Y[k] stands for, with the names in it left as they are.

    >>> meaning(Definition("T", 1 + Definition("U", 2 * mu)))
    U + 1
    """
    label = label_of(name)
    assert isinstance(label, Definition)
    return at_subscripts(label.body, name.indices) if isinstance(name, Indexed) else label.body


_base_of = lru_cache(maxsize=256)(IndexedBase)


@lru_cache(maxsize=1 << 12, typed=True)
def _term_of(label: Shaped, *subscripts: Any) -> Indexed:
    return _base_of(label)[subscripts]


@lru_cache(maxsize=1 << 10)
def _parents_of(variable: Variable) -> frozenset[Variable]:
    return variables_in(variable.content[0]) | variables_in(variable.content[1])


@lru_cache(maxsize=256)
def _marginal(law: MultivariateLaw, component: int) -> Law:
    return law.marginal(component)


def _present(part: Basic) -> Any:
    return None if isinstance(part, Tuple) and not part else part
