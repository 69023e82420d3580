"""Laws that are given value by value: in words, by cases, or as a list of probabilities."""

import re
from collections.abc import Iterator, Sequence

from sympy import Add, expand

from symest.documents.chains import Chain
from symest.documents.context import vocabulary as words
from symest.documents.context.mentions import subjects, value_at
from symest.documents.context.statements import OF_AN_EXAMPLE, StatedLaw
from symest.documents.trees import applied, letter, moment_call, names_in, number, relation, template
from symest.errors import InputError
from symest.notation import Builder, Name, Node, Scope, name_of
from symest.notation.syntax.tree import bare, items_of, joined

# A value and its probability.
Outcome = tuple[Node, Node]

_IN_WORDS = frozenset([OF_AN_EXAMPLE])
_VALUE = rf"(?:§\d+|\b(?:{'|'.join(words.NUMERALS)})\b|\d+/\d+|{words.NUMBER})"
_AND = r"(?: ?,)? (?:and |or )?"
_LIST = rf"{_VALUE}(?:(?: ?, ?(?:and |or )?| and | or ){_VALUE})*"
_END = words.COMPLETE
_SUBJECT = r"§(?P<subject>\d+) (?:(?:be|is|are) (?:(?:an?|discrete|random|variables?|independent|iid|i\.i\.d\.),? )*)?"
_TAKES = rf"{_SUBJECT}(?:that |which |, )?(?:each )?(?:tak|assum)(?:es?|ing) (?:on )?(?:each of )?(?:the )?values? "
_IS = r"§(?P<subject>\d+) (?:that |which )?(?:be|is|denotes?|represents?|counts?) the "
_WITH_PROBABILITY = r"(?:with probability|w\.p\.)"
_DIE = r"(?:fair|balanced|unbiased) (?:six-sided |6-sided )?die"
_FACE = (
    r"(?:outcome|result|number|score|value|face|roll)(?: (?:shown|showing|rolled|obtained|of|on|when|from|by|in|we"
    r"|an?|one|the|single|roll|rolling|throw|throwing|toss|tossing|spots|dots))*"
)
_EQUALLY_LIKELY = (
    re.compile(rf"{_TAKES}(?P<values>{_LIST})(?: ?,)? (?:each )?with equal (?:probabilit|likelihood|chance)\w*{_END}"),
    re.compile(rf"{_SUBJECT}equally likely to (?:be|take (?:any of )?the values) (?P<values>{_LIST}){_END}"),
    re.compile(rf"{_SUBJECT}uniform(?:ly distributed)? (?:on|over) (?:the set )?(?P<values>(?P<set>§\d+)){_END}"),
)
_LISTED = re.compile(
    rf"{_TAKES}(?P<values>{_LIST})(?: ?,)? (?:each )?with (?:respective )?probabilit(?:y|ies) (?P<weights>{_LIST})"
    rf"(?: each|(?: ?,)? respectively)?{_END}"
)
_ONE_BY_ONE = re.compile(
    rf"(?:{_TAKES}|{_SUBJECT.replace('subject', 'other')}(?:equals |equal to )?|(?=§))"
    rf"(?P<outcomes>(?:(?:the value )?{_VALUE} {_WITH_PROBABILITY} {_VALUE}{_AND})+"
    rf"(?:the value )?{_VALUE} (?:{_WITH_PROBABILITY} {_VALUE}|otherwise)){_END}"
)
_OUTCOME = re.compile(rf"({_VALUE}) (?:{_WITH_PROBABILITY} ({_VALUE})|otherwise)")
_ROLLS = (
    re.compile(rf"{_IS}{_FACE} {_DIE}(?: is (?:rolled|thrown))?{_END}"),
    re.compile(rf"\b(?:roll|throw|toss) a (?:single )?{_DIE}(?: once)?,? and let {_IS}{_FACE}{_END}"),
)
_COUNT = rf"{_IS}(?:total )?number of (?P<counted>heads|tails|successes) (?:obtained )?in (?P<size>{_VALUE}) "
_TOSSES = re.compile(rf"{_COUNT}(?:independent )?(?:tosses|flips) of a fair coin{_END}")
_BIASED_TOSSES = re.compile(
    rf"{_IS}(?:total )?number of (?P<counted>heads) in (?P<size>{_VALUE}) (?:independent )?(?:tosses|flips) of a coin "
    rf"with probability (?:of heads )?(?P<chance>{_VALUE})(?: of heads)?{_END}"
)
_TRIALS = re.compile(
    rf"{_COUNT}(?:independent (?:bernoulli )?|bernoulli )trials(?: ?, each| each)? (?:with|having) "
    rf"(?:success probability|probability of success|probability) (?P<chance>{_VALUE})(?: of success)?{_END}"
)
_BETWEEN = re.compile(
    rf"{_SUBJECT}uniform(?:ly distributed)? (?:between (?P<low>{_VALUE}) and (?P<high>{_VALUE})"
    rf"|(?:on|over) the unit interval){_END}"
)


def laws_in_words(text: str, chains: Sequence[Chain]) -> Iterator[tuple[int, StatedLaw]]:
    """Each law that the words give by its values or by an experiment, with its place in `text`."""
    if not re.search(r"probabilit|w\.p\.|likel|chance|uniform|\bdie\b|coin", text):
        return
    for match, law in (*_of_listed_values(text, chains), *_of_experiments(text, chains)):
        is_one_case = re.search(r"\b(?:if|when|given|otherwise)\b.*(?:,|then)", text[: match.start()])
        if law is not None and not is_one_case:
            yield from ((match.start(), StatedLaw(name, law, _IN_WORDS)) for name in _owners(match, chains))


def _of_listed_values(text: str, chains: Sequence[Chain]) -> Iterator[tuple[re.Match[str], Node | None]]:
    for match in (match for pattern in _EQUALLY_LIKELY for match in pattern.finditer(text)):
        collection = value_at(match["set"], chains) if "set" in match.groupdict() else None
        if "set" not in match.groupdict() or (collection and collection.is_group("set")):
            yield match, _equally_likely(_listed(match["values"], chains))
    for match in _LISTED.finditer(text):
        values, weights = _listed(match["values"], chains), _listed(match["weights"], chains)
        weights = weights * len(values) if len(weights) == 1 else weights
        yield match, whole_table([*zip(values, weights, strict=True)]) if len(values) == len(weights) else None
    for match in _ONE_BY_ONE.finditer(text):
        yield match, _one_by_one(match, chains)


def _of_experiments(text: str, chains: Sequence[Chain]) -> Iterator[tuple[re.Match[str], Node | None]]:
    for match in (match for pattern in _ROLLS for match in pattern.finditer(text)):
        yield match, _equally_likely([number(face) for face in "123456"])
    for match in (*_TOSSES.finditer(text), *_BIASED_TOSSES.finditer(text), *_TRIALS.finditer(text)):
        parameters = _listed(f"{match['size']}, {match.groupdict().get('chance', '1/2')}", chains)
        is_counted = match["counted"] == "successes" or match.re is not _TRIALS
        yield match, applied("Binomial", *parameters) if len(parameters) == 2 and is_counted else None
    for match in _BETWEEN.finditer(text):
        ends = _listed(f"{match['low'] or 0}, {match['high'] or 1}", chains)
        yield (
            match,
            applied("Uniform", *ends) if len(ends) == 2 and not re.search("discrete|integer|whole", text) else None,
        )


def _owners(match: re.Match[str], chains: Sequence[Chain]) -> list[Name]:
    """The names that a phrase is said of. In "the square of X takes the values ..." it is not said of X."""
    first = re.search(r"§(\d+)", match[0])
    assert first is not None
    chain = chains[int(first[1])]
    is_named = match["subject"] or match.groupdict().get("other")
    if words.PREPOSITION.search(match.string[: match.start()]) or chain.relations != ([] if is_named else ["="]):
        return []
    return subjects(chain)[0]


def _listed(written: str, chains: Sequence[Chain]) -> list[Node]:
    """The values of a list that is partly in words. There are none if one of them cannot be read."""
    trees = [value_at(each, chains) for each in re.findall(_VALUE, written)]
    return [value for tree in trees if tree for value in _members(tree)] if all(trees) else []


def _members(tree: Node) -> list[Node]:
    items = items_of(tree.children[0] if tree.is_group("set") else tree)
    return [value for item in items for value in _with_both_signs(item)]


def _with_both_signs(value: Node) -> tuple[Node, ...]:
    return (*value.children, Node("negative", value.children)) if value.kind == "plusminus" else (value,)


def _equally_likely(values: Sequence[Node]) -> Node | None:
    kinds = [value.kind for value in values]
    if "dots" in kinds:
        is_run = [value.text for value in values[:-2]] in (["0", "1"], ["1"], ["1", "2"], ["1", "2", "3"])
        return applied("DiscreteUniform", values[0], values[-1]) if is_run and kinds[-2] == "dots" else None
    return whole_table([(value, template(f"1/{len(values)}")) for value in values])


def _one_by_one(match: re.Match[str], chains: Sequence[Chain]) -> Node | None:
    """The law in "X = 1 with probability p and 0 otherwise"."""
    outcomes: list[Outcome] = []
    heads = set()
    for written, chance in _OUTCOME.findall(match["outcomes"]):
        chain = chains[int(written[1:])] if written[0] == "§" else None
        value = value_at(written, chains)
        if chain and chain.relations == ["="]:
            head, value = chain.tree(0), chain.tree(1)
            name = name_of(head) if head and chain.clause.display is None else None
            heads.add(name if name and name.letter.isupper() else None)
        weight = value_at(chance, chains) if chance else _remainder(outcomes)
        if value is None or weight is None:
            return None
        outcomes.append((value, weight))
    return whole_table(outcomes) if len(heads) <= 1 and None not in heads else None


def _remainder(outcomes: Sequence[Outcome]) -> Node:
    return template("1 - p", p=joined("add", [weight for _, weight in outcomes]))


def whole_table(outcomes: Sequence[Outcome]) -> Node | None:
    """The law with these outcomes. None unless their probabilities add up to 1, so that there are no others."""
    values = [value for value, _ in outcomes]
    is_plain = not any(node.kind in ("dots", "opaque", "relation") for value in values for node in value.walk())
    is_fixed = not any(name.letter.isupper() for value in values for name in names_in(value))
    if len(set(values)) < max(2, len(values)) or not (is_plain and is_fixed):
        return None
    try:
        total = Add(*(Builder(Scope()).scalar(weight) for _, weight in outcomes))
    except InputError:
        return None
    return applied("Mass", *(Node("pair", outcome) for outcome in outcomes)) if expand(total) == 1 else None


def law_of_cases(cases: Node) -> Node | None:
    """The law of a variable that is defined by cases such as "1 with probability p"."""
    outcomes: list[Outcome] = []
    for row in cases.children:
        value, condition = row.children[0], row.children[-1]
        weight = _remainder(outcomes) if outcomes and condition.is_name("otherwise") else _probability_in(condition)
        if weight is None:
            return None
        outcomes.append((value, weight))
    return whole_table(outcomes)


def _probability_in(condition: Node) -> Node | None:
    """What follows the words "with probability", which were parsed as the first factors of a product."""
    if condition.kind in ("add", "product"):
        first = _probability_in(condition.children[0])
        return first and condition.with_children(first, *condition.children[1:])
    factors = [part for factor in items_of(condition, "juxtaposed") for part in items_of(factor, "call")]
    spelt = [factor.text for factor in factors[:2]]
    count = 2 if spelt == ["with", "P"] else 1 if spelt[0] == "wp" else 0
    return joined("juxtaposed", factors[count:]) if 0 < count < len(factors) else None


def table_of_cases(cases: Node, point: Name) -> Node | None:
    """The law of a mass function whose cases each list some values of the `point`."""
    outcomes: list[Outcome] = []
    for row in cases.children:
        weight, condition = row.children[0], row.children[-1]
        if weight == number("0"):
            continue
        values = _values_in(condition, point)
        if not values:
            return None
        is_constant = point not in names_in(weight)
        outcomes += [(value, weight if is_constant else _at(weight, point, value)) for value in values]
    return whole_table(outcomes)


def _at(formula: Node, point: Name, value: Node) -> Node:
    if formula == point.node:
        return Node("group", (value,), "{}")
    return formula.with_children(*(_at(child, point, value) for child in formula.children))


def _values_in(condition: Node, point: Name) -> list[Node]:
    """The values that x = 0, 2 or x in {0, 2} allows. There are none for any other condition."""
    if condition.kind == "or":
        parts = [_values_in(part, point) for part in condition.children]
        return [value for part in parts for value in part] if all(parts) else []
    first, *rest = items_of(condition)
    if first.kind != "relation" or first.children[0] != point.node or first.text not in ("=", "in"):
        return []
    if first.text == "in" and (rest or not first.children[1].is_group("set")):
        return []
    return [value for tree in (first.children[1], *rest) for value in _members(tree)]


def law_of_probabilities(head: Node, fellows: Sequence[Chain]) -> StatedLaw | None:
    """The law that P(X = 0) = q and P(X = 1) = 1 - q give X, once `head` has stated the last of them."""
    equations = [chain.trees for chain in fellows if set(chain.relations) == {"="} and all(chain.parsed)]
    stated = [(side, trees[-1]) for trees in equations for side in trees[:-1] if _outcome_in(side)]
    events = [event for side, _ in stated if (event := _outcome_in(side))]
    if not stated or stated[-1][0] != head or len({name for name, _ in events}) > 1:
        return None
    law = whole_table([(value, weight) for (_, value), (_, weight) in zip(events, stated, strict=True)])
    return StatedLaw(events[0][0], law, _IN_WORDS) if law else None


def _outcome_in(probability: Node) -> tuple[Name, Node] | None:
    """The X and the 1 of P(X = 1)."""
    call = moment_call(probability)
    if call is None or call.name.spelling != "P" or call.given or call.arguments[1:]:
        return None
    event = bare(call.arguments[0])
    name = name_of(event.children[0]) if (event.kind, event.text) == ("relation", "=") else None
    return (name, event.children[1]) if name and not names_in(event.children[1]) else None


def interval_in(text: str, chains: Sequence[Chain], function: Node, point: Name) -> Node | None:
    """The condition 0 <= x <= 1 that "f(x) = ... on [0, 1]" puts on the `point`."""
    for match in re.finditer(r"§(\d+) ?,? (?:on|over) (?:the interval )?§(\d+)", text):
        interval = chains[int(match[2])].tree(0)
        if function not in chains[int(match[1])].trees or interval is None or chains[int(match[2])].relations:
            continue
        if interval.kind == "group" and len(items_of(interval.children[0])) == 2 and not interval.is_group("set"):
            return relation(letter(point.letter), "in", interval)
    return None
