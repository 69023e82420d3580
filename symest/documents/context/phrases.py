"""Stock phrases: what the words of a sentence say about the names in it.

A phrase under a negation, or with a qualifier that is not understood, gives no fact.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, takewhile

from symest.documents.chains import Chain
from symest.documents.context import letters
from symest.documents.context import vocabulary as words
from symest.documents.context.declarations import is_simple, white_noise
from symest.documents.context.finite_laws import laws_in_words
from symest.documents.context.mentions import Group, Mention, groups_in
from symest.documents.context.named_quantities import quantities_in_words
from symest.documents.context.statements import (
    EVERYTHING,
    OF_AN_EXAMPLE,
    ChosenConvention,
    FunctionOfVariable,
    Introduction,
    Meaning,
    NamedFamily,
    Nature,
    Premise,
    Property,
    Residual,
    Shape,
    Size,
    StatedLaw,
    Statement,
    Target,
    Theme,
    Treatment,
    Unread,
    meaning_of_term,
)
from symest.documents.context.vector_relations import relations_of_vectors
from symest.documents.trees import (
    general_term,
    is_term,
    key_of,
    letter,
    names_in,
    number,
    subscripted,
    template,
    unsubscripted,
    without_accent,
)
from symest.notation import Name, Node, name_of
from symest.notation.syntax.tree import items_of

# What comes after one of these describes something else, as in "a sum of binary variables".
_HEAD_ENDS = re.compile(r"(?<!sequence )\b(?:of|with|plus|minus|times|and|in|from|by|on|to|that|which|whose|driven)\b")
# Words about something else, as in "the product of two symmetric matrices". A collection is as its members are.
_COLLECTIONS = "sequence|set|collection|list|vector|matrix|array|pair|family|series|sample|all|each|be|is|are"
_ABOUT_ANOTHER = re.compile(
    rf"\b(?:(?!(?:{_COLLECTIONS})s? )[a-z]+ of|with|(?<!values )in|at|to|between|from"
    r"|under|for|during|on|over|plus|minus|times|than|after|per)\b"
    r"(?! (?:full|order|size|dimension|fact|course|[a-z-]+ (?:values|entries|elements))\b)"
    r".*?(?=[,;]|\b(?:is|are|be|and)\b|$)"
    r"|\b(?:whose|such that §\d+|(?:that|which) (?!is|has|takes|remains|stays)[a-z]+s)\b[^,;]*"
    r"|\b(?:skew|anti|column|row|cross|false|true)[- ](?:symm|orth|cov|posi|nega)\w+"
    r"|\b(?:constant|fixed) (?:multiple|times|fraction of)\b|\bnegative of\b|\bhalf(?: an? |[- ])\w+"
)
_OF_INDEPENDENT = re.compile(
    r"\b(?:(?:sum|average|mean|function|combination|product|ratio|difference)s? of (?:[^ ]+ ){0,3}?independent"
    r"|the independent variables?)\b"
)
_NO_COUNT = re.compile(
    r"\b(?:minus|less|plus|divided|times (?:§|the|two|\d)|multiplied|per|average|expected|mean|over (?:§|the number)"
    r"|(?:kilo|centi|milli)?(?:lit(?:re|er)|met(?:re|er)|gram)s|gallons|miles|inches|feet|pounds|ounces|tons|dollars"
    r"|degrees|weeks|months)\b"
)
_OTHER_CODING = re.compile(
    r"\b(?:cod(?:ed|ing)|label\w*|class\w*|signs?|values?)\b|\b(?!an?|the|be|is|are)\w+ indicator"
)
_OF_ANOTHER = re.compile(
    r"\b(?:max|min|sum|mean|average|square|largest|smallest|product|median|log|negative|absolute)\w* (?:\w+ )?of\b"
    r"|\b(?:given §|conditional|empirical|independent of|joint|twice)"
)
_REFERS_BACK = re.compile(r"\b(?:above|before|same|ref)\b")
_FUNCTIONS = {
    letters.GENERATING_FUNCTION: "generating function",
    letters.DISTRIBUTION_FUNCTION: "distribution function",
}


def described(
    text: str, chains: Sequence[Chain], topic: Sequence[Name], spellings: Collection[str]
) -> Iterator[tuple[int, Statement]]:
    """Each statement that the words make, with its place in `text`. `spellings` are the names of the passage."""
    groups = groups_in(text, chains, topic)
    for group in groups:
        said = [statement for mention in group.members for statement in _said_of(mention, spellings)]
        if _introduces(group, text):
            said[:0] = (Introduction(key) for each in group.members for key in {key_of(each.name), _series(each.name)})
        if words.OF_EVENT.search(text[: group.start]):
            said = [statement for statement in said if not isinstance(statement, Premise)]
        yield from ((group.start, statement) for statement in (*said, *_joint_law_of(group)))
    yield from _said_of_all(text, groups)
    yield from _independent_laws(_affirmed(text), chains)
    yield from ((0, statement) for statement in (*_functions_of_variable(text, chains), *_regressions(text, chains)))
    yield from laws_in_words(_affirmed(text), chains)
    yield from relations_of_vectors(_affirmed(text), chains)
    yield from quantities_in_words(_affirmed(text), chains)
    for match in words.NUMBER_VALUE.finditer(text):
        chain = chains[int(match[1])]
        before = text[: match.start()]
        is_subject = not (words.OF_EVENT.search(before) or re.search(r"\b(?:of|respect to)(?: §\d+ and)? $", before))
        is_subject = is_subject or re.search(r"\b(?:value|size) of $", before) is not None
        if is_subject and not chain.relations and chain.trees and name_of(chain.trees[0]):
            yield match.start(), Meaning(chain.trees[0], template(match[2]))
    for match in (match for pattern in words.ABBREVIATIONS for match in pattern.finditer(text)):
        if meaning := _abbreviation(chains[int(match["name"])], chains[int(match["formula"])]):
            yield match.start(), meaning


def _independent_laws(text: str, chains: Sequence[Chain]) -> Iterator[tuple[int, Property]]:
    """That the variables of "X ~ F and Y ~ G are independent" are so of each other."""
    for said in words.INDEPENDENT_FORMULAS.finditer(text):
        listed = [chains[int(number)] for number in re.findall(r"§(\d+)", said[0])]
        laws = [*takewhile(lambda chain: chain.relations == ["~"], reversed(listed))]
        names = [name_of(tree) for chain in reversed(laws) if (tree := chain.tree(0))]
        if names[1:] and len(names) == len(laws) and all(names):
            yield said.start(), Property("independent", tuple(name.node for name in names if name))


def _introduces(group: Group, text: str) -> bool:
    is_new = words.FOR_ANY.search(text[: group.start]) or words.ANOTHER.match(group.after)
    return bool(is_new) and not group.stated and not _REFERS_BACK.search(text)


def _series(name: Name) -> str:
    """The key of a name, with x_t as the whole series even where t is no index."""
    return name.stem if name.subscript and name.subscript.is_name("t") else key_of(name)


def _regressions(text: str, chains: Sequence[Chain]) -> Iterator[Theme]:
    """That a regression is not the usual one of y on x, whose formulas the customs give."""
    for match in words.REGRESSION_ON.finditer(text):
        sides = [[name for tree in chains[int(match[k])].trees for name in names_in(tree)] for k in (1, 2)]
        response, regressors = ({name.stem.lower() for name in names} for names in sides)
        is_plain = all(name_of(tree) for tree in chains[int(match[1])].trees)
        if response != {"y"} or "x" not in regressors or not is_plain:
            yield Theme("other regression")
        elif match[3] or not all(name_of(tree) for tree in chains[int(match[2])].trees):
            yield Theme("several regressors")


def _abbreviation(short: Chain, long: Chain) -> Meaning | None:
    """The meaning that "write P for V^{-1}" gives. An estimate that takes a formula's place is no name for it."""
    head, body = short.tree(0), long.tree(0)
    name = name_of(head) if head and body and not (short.relations or long.relations) else None
    if head is None or body is None or name is None or name.accents or is_simple(body):
        return None
    return None if name.letter in {other.letter for other in names_in(body)} else meaning_of_term(name, body)


def condition_in(text: str, chains: Sequence[Chain]) -> Node | None:
    """The Z of "given Z, ...", on which all that the sentence says of laws is conditional."""
    match = words.GIVEN.search(text)
    chain = chains[int(match[1])] if match else None
    return chain.tree(0) if chain and chain.relations in ([], ["="]) else None


def _affirmed(description: str) -> str:
    return words.QUALIFIED.sub(_blank, words.NEGATED.sub(_blank, description))


def _own(description: str) -> str:
    """The description without its words about other things. The noun before an "of" stays."""
    return _ABOUT_ANOTHER.sub(lambda found: re.sub(r"^(?!negative)([a-z]+) of\b.*|.+", r"\1", found[0]), description)


def _joint_law_of(group: Group) -> Iterator[Statement]:
    """How the names of a group bear on each other."""
    names = _together(group)
    two = dict(zip("XY", names, strict=True)) if len(names) == 2 else {}
    for word, value in group.members[0].values:
        if word in words.OF_TWO and two:
            yield Premise(template(words.OF_TWO[word], c=value, **two))
        elif word in words.OF_TWO and (of_one := _covariance_of_one(group, word, value)):
            yield from of_one
        elif word in words.OF_TWO:
            yield from (Unread(key_of(each.name), f"has a {word} that was not read") for each in group.members)
        if word in words.OF_TWO and len(names) == 1 and is_term(group.members[0].name) and names_in(value):
            yield from [Property("dependent", names)] if not words.SAMPLE.search(group.description) else ()
    for said in words.ALIKE.finditer(_affirmed(group.after)) if two else ():
        moments = (r"\operatorname{Var}" if word == "variance" else "E" for word in said.groups() if word)
        yield from (Premise(template(f"{moment}(Y) = {moment}(X)", **two)) for moment in moments)
    if words.DISJOINT.search(_affirmed(group.description)):
        yield from (Premise(template(r"\Pr(A \cap B) = 0", A=a, B=b)) for a, b in combinations(names, 2))
    joint = list(_joint_law(group.description, names))
    if not (two and re.search(r"\bpairs\b", group.description) and all(is_term(m.name) for m in group.members)):
        yield from joint
        return
    # Independent pairs say nothing of the two halves of one pair.
    first, second = (member.name for member in group.members)
    for statement in joint:
        yield from (replace(statement, members=(name,)) for name in names)
        if statement.word == "independent":
            other = subscripted(unsubscripted(second), letter("j"))
            uncorrelated = template(r"\operatorname{Cov}(X, Y) = 0", X=general_term(first).node, Y=other)
            yield Premise(uncorrelated, (template(r"i \neq j"),))
            yield Unread(key_of(second), "is one half of independent pairs")


def _covariance_of_one(group: Group, word: str, value: Node) -> list[Statement]:
    """What the covariance of one name is: the matrix of a vector, or that of any two terms of a sample."""
    name = group.members[0].name
    if group.members[1:]:
        return []
    if is_term(name) and group.members[0].size and re.search(rf"(?:pairwise|common) {word}", group.description):
        first, second = (subscripted(unsubscripted(name), letter(index)) for index in "ij")
        formula = template(words.OF_TWO[word], c=value, X=first, Y=second)
        is_one_number = all(other.subscript is None and not other.letter[0].isupper() for other in names_in(value))
        return [Premise(formula, (template(r"i \neq j"),))] if is_one_number else []
    is_matrix = any(other.letter in (*letters.COVARIANCE_MATRICES, "I") for other in names_in(value))
    has_mean = any(each == "mean" for each, _ in group.members[0].values)
    if word == "covariance" and is_matrix and has_mean and not words.FAMILY.search(group.description):
        return [*_stated_value(name, "variance", value, {})]
    return []


def _together(group: Group) -> tuple[Node, ...]:
    """The names of a group. The listed terms of a sample count as that one sample."""
    first = group.members[0]
    if first.size and not is_term(first.name) and words.SAMPLE.search(group.description):
        return (general_term(first.name).node,)
    return tuple(mention.name.node for mention in group.members)


def _said_of(mention: Mention, spellings: Collection[str]) -> Iterator[Statement]:
    name, description = mention.name, mention.group.description
    affirmed = _affirmed(description)
    own = "" if mention.group.of_law else _own(affirmed)
    yield from _nature(mention, affirmed)
    yield from _shape(mention, affirmed)
    if mention.size and (is_term(name) or words.SAMPLE.search(affirmed)):
        yield Size(name.stem, mention.size)
    yield from () if mention.group.of_law else _restrictions(mention)
    for word, wording in words.MATRIX_QUALITIES.items():
        if re.search(wording, own) and re.search(wording, affirmed):
            yield Property(word, (name.node,))
    yield from _kind_of_variable(name, affirmed)
    yield from _special_matrix(mention, affirmed)
    yield from _centring(mention)
    if words.PROJECTION.search(own) and own == affirmed and not mention.group.stated:
        yield from (Property(word, (name.node,)) for word in ("idempotent", "symmetric"))
    if words.RESIDUAL.search(affirmed):
        yield Residual(key_of(name))
    if words.TREATMENT.search(own):
        yield Treatment(key_of(name))
    if name.accents == ("bar",) and words.OTHER_MEANS.search(affirmed):
        yield ChosenConvention(name.spelling, 1)
    yield from _law_or_moments(mention, affirmed, spellings)
    ties = words.TIES.search(description) is not None
    if (unread := words.unread_words(description)) and not mention.group.stated:
        yield Unread(key_of(name), f'is described as "{unread}"', ties)


def _restrictions(mention: Mention) -> Iterator[Premise]:
    """That a name is positive, a whole number or the like. What is said of x^2 is not said of x, unless x is a root."""
    description = f"{mention.group.before} {words.TURNS_AWAY.sub('', mention.group.after)}"
    for pattern, restriction in words.RESTRICTIONS:
        if pattern.search(_own(description if restriction == "X >= 0" else _affirmed(description))):
            is_root = mention.name.letter in letters.SQUARED and ">" in restriction
            yield Premise(template(restriction, X=mention.name.node if is_root else mention.tree))


def _centring(mention: Mention) -> Iterator[Premise]:
    """That a random variable which is called centred has mean 0, and that data which are have the sum 0."""
    name, said = mention.name, words.CENTRED.match(mention.group.after)
    rest = mention.group.after[said.end() :] if said else ""
    if said is None or name.font or not re.fullmatch(r"(?: random variables?)?\W*(?:and\b.*)?", rest):
        return
    if "random" in rest:
        yield Premise(template("E(X) = 0", X=name.node))
        if said[1].startswith("standard"):
            yield Premise(template(r"\operatorname{Var}(X) = 1", X=name.node))
    elif name.letter.islower() and name.subscript and name.subscript.is_name("i") and not name.accents:
        yield Premise(template(r"\bar x = 0", x=unsubscripted(name)))


def _kind_of_variable(name: Name, affirmed: str) -> Iterator[Statement]:
    """What follows from calling a name a count, binary, continuous or white noise."""
    own = _HEAD_ENDS.split(affirmed)[0]
    is_count = words.COUNT.search(affirmed) and not _NO_COUNT.search(affirmed)
    if name.letter.isupper() and name.spelling not in letters.SCALARS and is_count:
        yield from (Premise(template(each, X=name.node)) for each in (r"X \in \mathbb{Z}", "X >= 0"))
    if name.letter.isupper() and words.BINARY.search(own) and not _OTHER_CODING.search(affirmed):
        yield Premise(template(r"X \in \{0, 1\}", X=name.node))
    if words.CONTINUOUS.search(own):
        yield Property("continuous", (name.node,))
    if words.WHITE_NOISE.search(own) and name.subscript:
        yield from white_noise(name)
        if re.search(r"\b(?:gaussian|independent) white", own):
            yield Property("independent", (name.node,))
    if words.STATIONARY.search(own) and words.STATIONARY.search(affirmed) and name.subscript:
        yield Property("stationary", (general_term(name).node,))
    if words.ONE_OR_ZERO.search(affirmed):
        yield Premise(template(r"X \in \{0, 1\}", X=name.node))


def _functions_of_variable(text: str, chains: Sequence[Chain]) -> Iterator[Statement]:
    """Whose distribution function F is, or whose generating function M: the variable that is named next to it."""
    for function, theme in _FUNCTIONS.items():
        said = words.THEMES[theme].search(text)
        if said is None or _OF_ANOTHER.search(text):
            continue
        before, after = re.findall(r"§(\d+)", text[: said.start()])[-1:], re.findall(r"§(\d+)", text[said.end() :])[:1]
        beside = [tree for number in (*before, *after) if (tree := chains[int(number)].tree(0))]
        variables = [tree for tree in beside if function not in {name.stem for name in names_in(tree)}]
        if len(beside) != 2 or len(variables) != 1:
            continue
        names = [name_of(item) for item in items_of(variables[0]) if item.kind != "dots"]
        if None not in names and len(stems := {name.stem for name in names if name}) == 1:
            yield FunctionOfVariable(function, min(stems))


def _nature(mention: Mention, description: str) -> Iterator[Nature]:
    name, called_random = mention.name, words.RANDOM_VARIABLE.search(description)
    constant = words.calls_constant(_own(description)) or words.NOT_RANDOM.search(mention.group.description)
    if constant and not called_random and not mention.group.of_law:
        yield Nature(key_of(name), random=False)
    elif called_random or (words.RANDOM.search(description) and words.is_about_chance(name, description)):
        refers_back = _REFERS_BACK.search(description)
        yield Nature(
            key_of(name), random=True, afresh=bool(re.match(r"\s*be\b", mention.group.after) and not refers_back)
        )


def _shape(mention: Mention, description: str) -> Iterator[Shape]:
    values, noun, subject = dict(mention.values), words.SHAPE.search(description), key_of(mention.name)
    of_terms = subject != mention.name.spelling
    if subject in letters.INDICES or mention.name.stem == "I":  # "house i has a vector of features"
        return
    if "dimensions" in values:
        yield Shape(subject, "matrix", values["dimensions"].children, of_terms)
    elif noun and noun["vector"]:
        yield Shape(subject, "vector", (values["length"],) if "length" in values else (), of_terms)
    elif noun:
        yield Shape(subject, "scalar" if noun["scalar"] else "matrix", (), of_terms)


def _special_matrix(mention: Mention, description: str) -> Iterator[Statement]:
    """What makes a name the identity, a column or a square matrix of ones, or one with orthonormal columns."""
    name, values = mention.name, dict(mention.values)
    sizes = values["dimensions"].children if "dimensions" in values else (values.get("length"),)
    if mention.group.stated or is_term(name) or name.stem == "I":
        return
    if (ones := words.ONES.search(description)) and sizes[0] and (ones["vector"] or sizes[0] == sizes[-1]):
        column = subscripted(number("1"), sizes[0])
        yield Meaning(name.node, column if ones["vector"] else template("u u^T", u=column))
    elif words.ORTHONORMAL_COLUMNS.search(description):
        yield Premise(template("U^T U = I", U=name.node))


def _joint_law(description: str, names: tuple[Node, ...]) -> Iterator[Property]:
    if words.DEPENDENT.search(description):
        yield Property("dependent", names)
        return
    affirmed = _affirmed(description.replace("conditionally", ""))
    if names:
        affirmed = _OF_INDEPENDENT.sub("", affirmed)
    if len(names) < 2:
        affirmed = re.sub(r"independent variables?", "", affirmed)
    for word, pattern in words.JOINT_LAWS.items():
        if pattern.search(affirmed):
            yield Property("uncorrelated" if word == "independent" and "pairwise" in affirmed else word, names)


def _law_or_moments(mention: Mention, description: str, spellings: Collection[str]) -> Iterator[Statement]:
    """The law or the moments of a name. What is said of the population behind a mean is said of its terms."""
    name, values = mention.name, dict(mention.values)
    family = None if words.PART_OF_LAW.search(description) else words.FAMILY.search(description)
    if (values or family) and _is_of_other_scale(mention, description):
        yield Unread(key_of(name), "has a law or a moment that was not read")
        return
    name = general_term(without_accent(name)) if name.accents == ("bar",) else name
    law = values.get("law") or (family and words.law_in_words(family[0], mention.values))
    if law and not mention.squared:
        hints = {*values, *words.LAW_HINTS.findall(description)} - {"with mean"}
        is_told = mention.group.end == 0 or re.search(r"\ba (?:mean|rate) of|(?<!ed) with §", description)
        has_numbers = any(name_of(tree) is None or "with §" in description for tree in values.values())
        yield StatedLaw(name, law, frozenset(hints | {OF_AN_EXAMPLE} if is_told and has_numbers else hints))
        return
    if family and words.is_about_chance(name, description):
        yield Unread(key_of(name), f"has a {family[0].strip()} law whose parameters were not read")
        if not words.HEDGED.search(description) and not re.search("variate|jointly", description):
            yield NamedFamily(name.stem.lower(), words.family_named(family[0].split()[-1]))
    target = values.get("target") or _estimated_by(mention, spellings)
    if "target" in values:
        yield Target(key_of(name), values["target"])
    if target and re.search(r"\bunbiased", description) and not mention.group.stated:
        yield Premise(template("E(X) = Y", X=mention.tree, Y=target))
    for word, value in mention.values:
        if not mention.squared or word in ("independent", "uncorrelated"):
            yield from _stated_value(name, word, value, values)
        elif word in words.STATEMENTS:
            yield Premise(template(words.STATEMENTS[word], X=mention.tree, Y=value))


def _estimated_by(mention: Mention, spellings: Collection[str]) -> Node | None:
    """What a name with a hat estimates. The subscript may only tell two estimators of one parameter apart.

    That of a regression coefficient never does.
    """
    if "hat" not in mention.name.accents:
        return None
    plain = without_accent(mention.name)
    is_label = plain.spelling not in spellings and plain.stem in spellings and plain.letter != "beta"
    target = unsubscripted(plain) if is_label else plain.node
    return template("s^2", s=target) if mention.squared else target


def _is_of_other_scale(mention: Mention, description: str) -> bool:
    """Whether the values that go with a name are those of its parts, are rates in time, or are in unlike units."""
    if mention.name.accents:
        return False
    units = set(re.findall(r"(?:mean|deviation)(?: of)? §?[\d.]+ (?!and|with|is|where|for)([a-z]+?)s?\b", description))
    is_rate = "poisson" in description and re.search(r"\b(?:per|process)\b", description)
    made_of = words.MADE_OF.search(description)
    is_of_parts = made_of and not re.search(r",|\b(?:and|so) (?:is|has)\b", description[made_of.end() :])
    return bool(is_of_parts or is_rate) or len(units) > 1


def _stated_value(name: Name, word: str, value: Node, values: dict[str, Node]) -> Iterator[Statement]:
    if word in ("independent", "uncorrelated"):
        yield Property(f"{word} of", (name.node, value))
    elif word == "rank" and value in values.get("dimensions", value).children[1:]:
        yield Property("full column rank", (name.node,))
    elif word in words.STATEMENTS and names_in(value) != (name,):
        yield Premise(template(words.STATEMENTS[word], X=name.node, Y=value))
    if word in ("mean", "variance", "sd"):
        yield Nature(key_of(name), random=True)
    if word == "variance" and (spread := name_of(value)) and spread.letter[0].isupper():
        yield Property("covariance", (value,))
    if word == "sd" and names_in(value):
        yield Premise(template("s > 0", s=value))


def _said_of_all(text: str, groups: list[Group]) -> Iterator[tuple[int, Statement]]:
    """What is said with no name, as in "the observations are independent"."""
    rest = text
    for group in (group for group in groups if group.is_about_chance and not group.stated):
        for own in filter(str.strip, (group.before, group.after)):
            rest = rest.replace(own, " " * len(own), 1)
    rest = words.BETWEEN.sub(_blank, rest)
    if re.match(r"\W*(?:in general|more generally)\b", text):
        yield 0, Introduction(EVERYTHING)
    if found := words.HETEROSKEDASTIC.search(_affirmed(text)):
        yield found.start(), Property("heteroskedastic")
    claim = words.UNNAMED_JOINT_LAW.search(_affirmed(rest))
    if claim and not words.ABOUT_A_WORD.search(text):
        yield from ((claim.start(), statement) for statement in _joint_law(rest, ()))
    elif denial := words.DEPENDENT.search(rest):
        yield denial.start(), Property("dependent")
    if found := words.NOT_STATIONARY.search(text):
        yield found.start(), Property("nonstationary")
    elif found := words.BY_STATIONARITY.search(_affirmed(text)):
        yield found.start(), Property("stationary")
    for word, pattern in words.THEMES.items():
        if found := pattern.search(text):
            yield found.start(), Theme(word)
    if found := words.LOOSENESS.search(text):
        yield found.start(), Unread(EVERYTHING, f'the text says "{found[0].strip()}"', ties=True)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
