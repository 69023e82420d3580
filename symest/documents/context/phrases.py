"""Stock phrases: what the words of a sentence say about the names in it."""

import re
from collections.abc import Iterator, Sequence

from symest.documents.chains import Chain
from symest.documents.context import vocabulary as words
from symest.documents.context.knowledge import EVERYTHING, TextEntry, doubt, premise, quality
from symest.documents.context.mentions import Group, Mention, groups_in
from symest.documents.trees import (
    general_term,
    is_term,
    key_of,
    letter,
    names_in,
    subscripted,
    template,
    unsubscripted,
    without_accent,
)
from symest.notation import Name, Node, name_of


def described(text: str, chains: Sequence[Chain], topic: Sequence[Name]) -> Iterator[tuple[int, TextEntry]]:
    """Each entry, with the place in `text` that it comes from."""
    groups = groups_in(text, chains, topic)
    for group in groups:
        entries = [entry for mention in group.members for entry in _said_of(mention)]
        yield from ((group.start, entry) for entry in (*entries, *_ties(group)))
    yield from _said_of_all(text, groups)


def _ties(group: Group) -> Iterator[TextEntry]:
    """How the names of a group bear on each other."""
    names = _together(group)
    two = dict(zip("XY", names, strict=True)) if len(names) == 2 else {}
    for word, value in group.members[0].values:
        if word in words.OF_TWO and two:
            yield premise(template(words.OF_TWO[word], c=value, **two))
        elif word in words.OF_TWO:
            yield from (
                doubt(key_of(each.name), f"has a {word} that was not read", "moments") for each in group.members
            )
    joint = list(_joint_law(group.description, names))
    if not (two and re.search(r"\bpairs\b", group.description) and all(is_term(m.name) for m in group.members)):
        yield from joint
        return
    # Independent pairs say nothing of the two halves of one pair.
    first, second = (member.name for member in group.members)
    for entry in joint:
        yield from (quality(entry.detail, name) for name in names)
        if entry.detail == "independent":
            other = subscripted(unsubscripted(second), letter("j"))
            statement = template(r"\operatorname{Cov}(X, Y) = 0", X=general_term(first).node, Y=other)
            yield premise(statement, template(r"i \neq j"))
            yield doubt(key_of(second), "is one half of independent pairs", "faint")


def _together(group: Group) -> list[Node]:
    """The names of a group. The listed terms of a sample count as that one sample."""
    first = group.members[0]
    if first.size and not is_term(first.name) and words.SAMPLE.search(group.description):
        return [general_term(first.name).node]
    return [mention.name.node for mention in group.members]


def _said_of(mention: Mention) -> Iterator[TextEntry]:
    name, description = mention.name, mention.group.description
    affirmed = words.NEGATED.sub(" ", description)
    yield from _nature(mention, affirmed)
    yield from _shape(mention, affirmed)
    if mention.size and (is_term(name) or words.SAMPLE.search(affirmed)):
        yield TextEntry("size", name.stem, (mention.size,))
    for pattern, statement in words.RESTRICTIONS:
        if pattern.search(affirmed):
            yield premise(template(statement, X=name.node))
    yield from (
        quality(word, name.node) for word, pattern in words.MATRIX_QUALITIES.items() if re.search(pattern, affirmed)
    )
    if role := words.ROLE.search(affirmed):
        yield TextEntry("role", key_of(name), (name.node,), role.lastgroup or "")
    if not mention.group.stated and (unread := words.unread(name, description)):
        yield doubt(key_of(name), f"is described as {unread[0]}", unread[1])
    yield from _law_or_moments(mention, affirmed)


def _nature(mention: Mention, description: str) -> Iterator[TextEntry]:
    name, called_random = mention.name, words.RANDOM_VARIABLE.search(description)
    if words.CONSTANT.search(mention.group.description) and not called_random:
        yield TextEntry("nature", key_of(name), detail="constant")
    elif called_random or (words.RANDOM.search(description) and words.is_about_chance(name, "")):
        afresh = re.match(r"\s*be\b", mention.group.after) and not re.search(
            r"\b(above|before|same|ref)\b", description
        )
        yield TextEntry("nature", key_of(name), detail="random", value="afresh" if afresh else None)


def _shape(mention: Mention, description: str) -> Iterator[TextEntry]:
    values, noun = dict(mention.values), words.SHAPE.search(description)
    if "dimensions" in values:
        yield TextEntry("shape", key_of(mention.name), values["dimensions"].children, "matrix")
    elif noun and noun.lastgroup:
        length = (values["length"],) if "length" in values and noun.lastgroup == "vector" else ()
        yield TextEntry("shape", key_of(mention.name), length, noun.lastgroup)


def _joint_law(description: str, names: list[Node]) -> Iterator[TextEntry]:
    if words.DEPENDENT.search(description):
        yield quality("dependent", *names)
        return
    description = words.NEGATED.sub(" ", description)
    if len(names) < 2:
        description = re.sub(r"independent variables?", "", description)
    for word, pattern in words.JOINT_LAWS.items():
        if pattern.search(description):
            yield quality("uncorrelated" if word == "independent" and "pairwise" in description else word, *names)


def _law_or_moments(mention: Mention, description: str) -> Iterator[TextEntry]:
    """What is said of the population behind a mean is said of its terms."""
    name, values = mention.name, dict(mention.values)
    name = general_term(without_accent(name)) if name.accents == ("bar",) else name
    family = words.FAMILY.search(description)
    if law := values.get("law") or (family and words.law_in_words(family[0], mention.values)):
        yield TextEntry("law", key_of(name), (name.node, law), " ".join(values))
        return
    if family and words.is_about_chance(name, description):
        yield doubt(key_of(name), f"has a {family[0].strip()} law whose parameters were not read", "moments")
    target = values.get("target") or (without_accent(name).node if "hat" in name.accents else None)
    if "target" in values:
        yield TextEntry("target", key_of(name), (values["target"],))
    if target and re.search(r"\bunbiased", description) and not mention.group.stated:
        yield premise(template("E(X) = Y", X=name.node, Y=target))
    for word, value in mention.values:
        yield from _stated_value(name, word, value, values)


def _stated_value(name: Name, word: str, value: Node, values: dict[str, Node]) -> Iterator[TextEntry]:
    if word in ("independent", "uncorrelated"):
        yield quality(f"{word} of", name.node, value)
    elif word == "rank" and value in values.get("dimensions", value).children[1:]:
        yield quality("full column rank", name.node)
    elif word in words.STATEMENTS and names_in(value) != (name,):
        yield premise(template(words.STATEMENTS[word], X=name.node, Y=value))
    if word in ("mean", "variance", "sd"):
        yield TextEntry("nature", key_of(name), detail="random")
    if word == "variance" and (spread := name_of(value)) and spread.letter[0].isupper():
        yield quality("covariance", value)
    if word == "sd" and names_in(value):
        yield premise(template("s > 0", s=value))


def _said_of_all(text: str, groups: list[Group]) -> Iterator[tuple[int, TextEntry]]:
    """What is said with no name, as in "the observations are independent"."""
    rest = text
    for group in groups:
        for own in (group.before, group.after) if group.is_about_chance and not group.stated else ():
            rest = rest.replace(own, " " * len(own), 1) if own.strip() else rest
    rest = words.BETWEEN.sub(_blank, rest)
    if claim := words.UNNAMED_JOINT_LAW.search(words.NEGATED.sub(_blank, rest)):
        yield from ((claim.start(), entry) for entry in _joint_law(rest, []))
    elif denial := words.DEPENDENT.search(rest):
        yield denial.start(), quality("dependent")
    for word, pattern in words.THEMES.items():
        if found := pattern.search(text):
            yield found.start(), TextEntry("theme", word)
    for pattern, reach in words.SIDE_CONDITIONS:
        if found := pattern.search(text):
            yield found.start(), doubt(EVERYTHING + reach, f'the text says "{found[0].strip()}"', reach)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
