"""Names that words define by others: "the mean of X", "the maximum of X_1, ..., X_n", "the indicator of A"."""

import re
from collections.abc import Iterator, Sequence

from symest.documents.chains import Chain
from symest.documents.context import letters
from symest.documents.context import vocabulary as words
from symest.documents.context.mentions import subjects, value_at
from symest.documents.context.statements import FunctionMeaning, Meaning, Nature, Premise, Statement
from symest.documents.trees import (
    called,
    is_term,
    key_of,
    listed_terms,
    name_in,
    names_in,
    parameter_name,
    squared_name,
    template,
    unsubscripted,
)
from symest.notation import Name, Node, name_of

_END = words.COMPLETE
_IS = r"§(?P<name>\d+) (?:be|is|denotes?|represents?) the "
_MOMENT = r"(?P<word>mean|expected value|expectation|variance|standard deviation)"
_NAMED_MOMENT = re.compile(rf"{_IS}(?:population )?{_MOMENT} of §(?P<of>\d+){_END}")
_VALUED_MOMENT = re.compile(
    rf"^\W*(?:(?:suppose|assume)(?: that)? )?the {_MOMENT} of §(?P<of>\d+) is "
    rf"(?P<name>§\d+|zero|one|{words.NUMBER}){_END}"
)
_OF_TWO = re.compile(
    rf"{_IS}(?:population )?(?P<word>correlation|covariance)(?: coefficient)? (?:of|between) "
    rf"§(?P<of>\d+) and §(?P<other>\d+){_END}"
)
_OF_TERMS = re.compile(rf"{_IS}(?:sample )?(?P<word>sum|total|average|mean|maximum|minimum) of §(?P<of>\d+){_END}")
_INDICATOR = re.compile(
    rf"{_IS}indicator(?: (?:random )?variable| function)? (?:of|for|that) (?:the event )?(?:that )?§(?P<of>\d+){_END}"
)
_LOGISTIC = re.compile(
    rf"{_IS}(?:standard )?(?:logistic(?: sigmoid)?|sigmoid|expit|inverse[- ]logit)(?: activation)?(?: function)?{_END}"
)
_STATISTICS = {
    **dict.fromkeys(["sum", "total"], r"\sum_{i=1}^n X_i"),
    **dict.fromkeys(["average", "mean"], r"\frac{1}{n} \sum_{i=1}^n X_i"),
    "maximum": r"\max(X_1, \ldots, X_n)",
    "minimum": r"\min(X_1, \ldots, X_n)",
}
_SUMS_TO = re.compile(
    r"(?:^|\b(?:let|that|where|and|since|because|assume|suppose) )(?:the )?(?:weights |coefficients |probabilities )?"
    r"§(?P<name>\d+) (?:(?:are|be) (?:(?:non-?negative|positive|fixed|weights|constants|numbers) ){1,3}"
    r"(?:that |which |and )?)?(?:sum|add)(?:s|ing)? (?:up )?to "
    rf"(?P<total>zero|one|§\d+|\d+){_END}"
)


def quantities_in_words(text: str, chains: Sequence[Chain]) -> Iterator[tuple[int, Statement]]:
    """What each such phrase says, with its place in `text`."""
    readers = (
        (_NAMED_MOMENT, _moment),
        (_VALUED_MOMENT, _moment),
        (_OF_TWO, _moment_of_two),
        (_OF_TERMS, _statistic),
        (_INDICATOR, _indicator),
        (_SUMS_TO, _total),
        (_LOGISTIC, _logistic),
    )
    for pattern, read in readers:
        for match in pattern.finditer(text):
            if not words.PREPOSITION.search(text[: match.start()]):
                yield from ((match.start(), statement) for statement in read(match, chains))


def _lone(number: str, chains: Sequence[Chain]) -> Node | None:
    chain = chains[int(number)]
    return None if chain.relations else chain.tree(0)


def _variable(number: str, chains: Sequence[Chain]) -> Name | None:
    """The name of a random variable. The mean of a small x, or of a column of data, is no expectation."""
    tree = _lone(number, chains)
    name = name_of(tree) if tree else None
    return name if name and (name.letter.isupper() or name.letter in letters.ERRORS) and not name.font else None


def _parameter(number: str, chains: Sequence[Chain]) -> Node | None:
    """A Greek letter or its square. Any other name for a moment may be that of a sample."""
    tree = _lone(number, chains)
    name = parameter_name(tree) if tree else None
    return tree if name and letters.is_greek(name.letter) and not name.accents else None


def _moment(match: re.Match[str], chains: Sequence[Chain]) -> Iterator[Statement]:
    value = _parameter(match["name"], chains) if match.re is _NAMED_MOMENT else value_at(match["name"], chains)
    variable, word = _variable(match["of"], chains), words.PARAMETER_WORDS[match["word"].split()[-1]]
    if value is None or variable is None or any(name.accents for name in names_in(value)):
        return
    if word == "sd" and squared_name(value):
        return
    yield Premise(template(words.STATEMENTS[word], X=variable.node, Y=value))
    if word == "sd" and names_in(value):
        yield Premise(template("s > 0", s=value))


def _moment_of_two(match: re.Match[str], chains: Sequence[Chain]) -> Iterator[Statement]:
    value, first, second = _parameter(match["name"], chains), *(_variable(match[k], chains) for k in ("of", "other"))
    if value and first and second and name_of(value):
        function = "Corr" if match["word"] == "correlation" else "Cov"
        yield Meaning(value, template(rf"\operatorname{{{function}}}(X, Y)", X=first.node, Y=second.node))


def _statistic(match: re.Match[str], chains: Sequence[Chain]) -> Iterator[Statement]:
    head, terms = _lone(match["name"], chains), _lone(match["of"], chains)
    name, listed = name_of(head) if head else None, listed_terms(terms) if terms else None
    if name is None or listed is None or name.accents or is_term(name) or name.letter == listed[0].letter:
        return
    if terms and any(str(k) != each.spelling[-1] for k, each in enumerate(names_in(terms)[:-1], 1)):
        return
    # A small letter for "the mean" may be that of the law.
    if match["word"] != "mean" or name.letter.isupper() or ("sample" in match[0] and not letters.is_greek(name.letter)):
        yield Meaning(name.node, template(_STATISTICS[match["word"]], X=unsubscripted(listed[0]), n=listed[1]))


def _indicator(match: re.Match[str], chains: Sequence[Chain]) -> Iterator[Statement]:
    head, chain = _lone(match["name"], chains), chains[int(match["of"])]
    name = name_of(head) if head else None
    if name is None or not all(isinstance(side, Node) for side in chain.parsed):
        return
    if chain.relations or not (event := name_of(chain.trees[0])) or not event.letter.isupper():
        return
    yield Nature(key_of(name), random=True)
    yield Premise(template(r"X \in \{0, 1\}", X=name.node))
    yield Premise(template(r"E(X) = \Pr(A)", X=name.node, A=event.node))


def _logistic(match: re.Match[str], chains: Sequence[Chain]) -> Iterator[Statement]:
    tree = _lone(match["name"], chains)
    if tree and (name_of(tree) or called(tree)):
        yield FunctionMeaning(template("g(t)", g=name_in(tree).node), template(r"\frac{1}{1 + \exp(-t)}"))


def _total(match: re.Match[str], chains: Sequence[Chain]) -> Iterator[Statement]:
    """That the weights w_i sum to one."""
    chain, total = chains[int(match["name"])], value_at(match["total"], chains)
    names, size = subjects(chain)
    if total and not chain.relations and len(names) == 1 and names[0].subscript and names[0].subscript.is_name("i"):
        formula = r"\sum_{i=1}^n w_i = c" if size else r"\sum_i w_i = c"
        yield Premise(template(formula, w=unsubscripted(names[0]), n=size or total, c=total))
