"""Stock phrases: what the words of a sentence say about the names in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from symest.documents.chains import Chain
from symest.documents.context import vocabulary as words
from symest.documents.context.knowledge import EVERYTHING, Entry, doubt, premise, quality
from symest.documents.trees import (
    called,
    is_term,
    key_of,
    letter,
    listed_terms,
    names_in,
    parameter_name,
    relation,
    subscripted,
    template,
    unsubscripted,
    without_accent,
)
from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.syntax.tree import Name, Node, bare, core_of, items_of, name_of

_CLAUSE = re.compile(r"§(\d+)")
_JOINED = re.compile(r"\s*(?:,\s*)?(?:\.\.\.\s*,\s*)?(?:and\s+|or\s+)?(?:the\s+)?")
_VALUES = {"zero": "0", "unit": "1", "one": "1"}


@dataclass
class Mention:
    """Names that are described together, with the words `before` and `after` them, and the values among those words."""

    names: list[Name]
    start: int
    end: int
    size: Node | None = None
    stated: bool = False  # it is the left side of a formula
    before: str = ""
    after: str = ""
    parameters: list[tuple[str, Node]] = field(default_factory=list)

    @property
    def description(self) -> str:
        return f"{self.before} {self.after}"


def described(text: str, chains: Sequence[Chain], topic: Sequence[Name]) -> Iterator[tuple[int, Entry]]:
    """Each entry, with the place in `text` that it comes from. `topic` has the random names that were last spoken of."""
    text = text.lower()
    parameters = list(_parameters(text, chains))
    taken = {start for start, _, _, _ in parameters} | {end - 1 for _, end, _, _ in parameters}
    mentions = _mentions(text, chains, taken)
    _describe(mentions, text)
    unattached = Mention(list(topic), 0, 0)
    for start, _, word, value in parameters:
        owner = _owner(mentions, word, start, text)
        if owner or re.search(r"\b(with|has|have|population|common|same)\b", text[:start]):
            (owner or unattached).parameters.append((word, value))
    for mention in mentions:
        yield from ((mention.start, entry) for entry in _said_of(mention))
    if unattached.parameters:
        yield from ((0, entry) for entry in _law_or_moments(unattached, text))
    yield from _said_of_all(text, mentions)


def _parameters(text: str, chains: Sequence[Chain]) -> Iterator[tuple[int, int, str, Node]]:
    """The formulas that are values rather than subjects: "with mean §1", "an §2 matrix", "drawn from §3"."""
    done = set()
    for match in words.PARAMETER.finditer(text):
        word, value = match["word"] or match["noun"], match["value"] or match["adjective"]
        chain = chains[int(value[1:])] if value[0] == "§" else None
        tree = chain.tree(0) if chain else Node("number", (), _VALUES.get(value, value))
        if tree is not None and (chain is None or set(chain.relations) <= {">", "<", ">=", "!=", "in"}):
            done.add(value)
            yield match.start(), match.end(), words.PARAMETER_WORDS[word.split()[-1].removesuffix("s")], tree
    for match in _CLAUSE.finditer(text):
        chain = chains[int(match[1])]
        tree = chain.tree(0)
        if tree is None or chain.relations or match[0] in done:
            continue
        call = called(bare(tree))
        if tree.kind == "product" and len(tree.children) == 2 and re.search(r"\\times|×", chain.clause.sides[0].text):
            yield match.start(), match.end(), "dimensions", tree
        elif re.match(r"\s*-\s*(dimensional|vector)", text[match.end() :]):
            yield match.start(), match.end(), "length", tree
        elif call and call.name.letter.lower() in FAMILY_NAMES and words.BEFORE_LAW.search(text[: match.start()]):
            if call.name.letter not in ("f", "t", "F", "exp", "n", "u", "ln") and not call.given:
                yield match.start(), match.end(), "law", tree
        elif (family := words.FAMILY_BEFORE.search(text[: match.start()])) and (family[2] or tree.is_group("()")):
            arguments = Node("group", (bare(tree),), "()")
            yield match.start(), match.end(), "law", Node("call", (letter(words.family_named(family[1])), arguments))


def subjects(chain: Chain) -> tuple[list[Name], Node | None]:
    tree = chain.tree(0)
    if tree is None:
        return [], None
    if listed := listed_terms(tree):
        first = name_of(subscripted(unsubscripted(listed[0]), letter("i")))
        if first and (listed[1].kind != "number" or len(items_of(bare(tree))) > 2):
            return [first], listed[1]
    while tree.kind == "group":
        tree = tree.children[0]
    items = [part for item in items_of(tree) if item.kind != "dots" for part in items_of(bare(item))]
    names = [name for item in items if (name := parameter_name(item))]
    return (names, listed and listed[1]) if len(names) == len(items) else ([], None)


def _mentions(text: str, chains: Sequence[Chain], taken: set[int]) -> list[Mention]:
    mentions: list[Mention] = []
    for match in _CLAUSE.finditer(text):
        chain = chains[int(match[1])]
        names, size = subjects(chain)
        if not names or match.end() - 1 in taken:
            continue
        last = mentions[-1] if mentions else None
        stated = bool(set(chain.relations) & {"=", ":=", "~"})
        if (
            last
            and _JOINED.fullmatch(text[last.end : match.start()])
            and not (stated or last.stated or _parted(text, last, match))
        ):
            last.names, last.end, last.size = last.names + names, match.end(), last.size or size
        else:
            mentions.append(Mention(names, match.start(), match.end(), size, stated))
    return mentions


def _parted(text: str, last: Mention, match: re.Match[str]) -> bool:
    """In "the mean of §0 and §1 is a constant", or "§0 exceeds §1 and §2 is fixed", the second starts a new phrase."""
    return bool(re.match(r"\s*(is|has|denotes|an?)\b", text[match.end() :])) and not re.search(
        r"(^|each)\s*$", text[: last.start]
    )


def _describe(mentions: list[Mention], text: str) -> None:
    """Share out the words between the mentions."""
    done, inherited = 0, ""
    for number, mention in enumerate(mentions):
        gap = text[done : mention.start]
        cut = max((match.end() for match in words.PHRASE_START.finditer(gap)), default=0)
        mention.before, done = gap[cut:], mention.end
        if number:
            mentions[number - 1].after = gap[:cut]
    if mentions:
        mentions[-1].after = text[done:]
    for number, mention in enumerate(mentions):
        is_object = not mention.before.strip() and words.PREPOSITION.search(text[: mention.start])
        alike = re.search(r",? (as|so) (are|is)\b", mention.after)
        own = mention.after[: alike.start() if alike else None]
        own = words.PHRASE_END.split(own)[0] if words.PREDICATE.match(own) and not is_object else ""
        mention.after = own or inherited
        inherited = mention.after if alike else inherited * (not own)
        following = mentions[number + 1] if mentions[number + 1 :] else None
        if following and (other := words.BETWEEN.search(text[mention.end : following.start])):
            mention.after = mention.after.replace(other[1], "")
            mention.parameters += [(other[1], name.node) for name in following.names]


def _owner(mentions: list[Mention], word: str, position: int, text: str) -> Mention | None:
    earlier = [mention for mention in mentions if mention.start < position]
    later = [mention for mention in mentions if mention.start > position]
    if word in ("dimensions", "length", "rank", "law"):
        follows = later and text.index("§", position) >= later[0].start - len(later[0].before)
        return later[0] if follows else earlier[-1] if earlier else later[0] if later and word == "law" else None
    if later and re.fullmatch(r"[^§]*(§\d+)?\s*(of|for)?\s*", text[position : later[0].start - len(later[0].before)]):
        if not earlier or text[: later[0].start].rstrip().endswith("of"):
            return later[0] if words.is_about_chance(later[0].names[0], later[0].description) else None
    return next((m for m in reversed(earlier) if words.is_about_chance(m.names[0], m.description)), None)


def _said_of(mention: Mention) -> Iterator[Entry]:
    description = mention.description
    affirmed = words.NEGATED.sub(" ", description)
    for name in mention.names:
        key = key_of(name)
        yield from _nature(name, mention, affirmed)
        yield from _shape(key, mention, affirmed)
        if mention.size and (is_term(name) or words.SAMPLE.search(affirmed)):
            yield Entry("size", name.stem, (mention.size,))
        for pattern, statement in words.RESTRICTIONS:
            if pattern.search(affirmed):
                yield premise(template(statement, X=name.node))
        for word in words.MATRIX_QUALITIES:
            if re.search(words.MATRIX_QUALITIES[word], affirmed):
                yield quality(word, name.node)
        if not mention.stated and (loaded := words.unread(name, description)):
            yield doubt(key, f"is described as {loaded[0]}", loaded[1])
    nodes = [name.node for name in mention.names]
    if mention.size and words.SAMPLE.search(affirmed) and not is_term(mention.names[0]):
        nodes = [subscripted(unsubscripted(mention.names[0]), letter("i"))]
    yield from _joint_law(description, nodes)
    yield from _law_or_moments(mention, affirmed)


def _nature(name: Name, mention: Mention, description: str) -> Iterator[Entry]:
    if words.CONSTANT.search(mention.description) and not words.RANDOM_VARIABLE.search(description):
        yield Entry("nature", key_of(name), detail="constant")
    elif words.RANDOM.search(description) and (
        words.RANDOM_VARIABLE.search(description) or words.is_about_chance(name, "")
    ):
        afresh = re.match(r"\s*be\b", mention.after) and not re.search(r"\b(above|before|same|ref)\b", description)
        yield Entry("nature", key_of(name), detail="random", value="afresh" if afresh else None)


def _shape(key: str, mention: Mention, description: str) -> Iterator[Entry]:
    sizes = dict(mention.parameters)
    noun = words.SHAPE.search(description)
    if "dimensions" in sizes:
        yield Entry("shape", key, sizes["dimensions"].children, "matrix")
    elif noun:
        kind = next(kind for kind, found in noun.groupdict().items() if found)
        yield Entry("shape", key, (sizes["length"],) if "length" in sizes and kind == "vector" else (), kind)


def _joint_law(description: str, names: list[Node]) -> Iterator[Entry]:
    if words.DEPENDENT.search(description):
        yield quality("dependent", *names)
        return
    description = words.NEGATED.sub(" ", description)
    if len(names) < 2:
        description = re.sub(r"independent variables?", "", description)
    for word, pattern in words.JOINT_LAWS.items():
        if pattern.search(description):
            yield quality("uncorrelated" if word == "independent" and "pairwise" in description else word, *names)


def _law_or_moments(mention: Mention, description: str) -> Iterator[Entry]:
    family = words.FAMILY.search(description)
    values = dict(mention.parameters)
    law = values.get("law") or (family and words.law_in_words(family[0], mention.parameters))
    for name in mention.names:
        if name.accents == ("bar",):
            name = (
                name_of(
                    subscripted(
                        without_accent(name).node.children[0] if name.subscript else without_accent(name).node,
                        letter("i"),
                    )
                )
                or name
            )
        if law:
            yield Entry("law", key_of(name), (name.node, law), " ".join(values))
            continue
        if family and words.is_about_chance(name, description):
            yield doubt(key_of(name), f"has a {family[0].strip()} law whose parameters were not read", "moments")
        if "unbiased" in description and "hat" in name.accents and not mention.stated and "target" not in values:
            yield premise(template("E(X) = Y", X=name.node, Y=without_accent(name).node))
        for word, value in mention.parameters:
            yield from _stated_value(name, word, value, mention, description)


def _stated_value(name: Name, word: str, value: Node, mention: Mention, description: str) -> Iterator[Entry]:
    if word == "target":
        yield Entry("target", key_of(name), (value,))
        if re.search(r"\bunbiased", description) and not mention.stated:
            yield premise(template("E(X) = Y", X=name.node, Y=value))
    elif word in ("independent", "uncorrelated"):
        yield quality(word + " of", name.node, value)
    elif statement := words.STATEMENTS.get(word):
        if word == "rank" and value in dict(mention.parameters).get("dimensions", value).children[1:]:
            yield quality("full column rank", name.node)
        elif names_in(value) != (name,):
            yield premise(template(statement, X=name.node, Y=value))
        if word in ("mean", "variance", "sd"):
            yield Entry("nature", key_of(name), detail="random")
        if word == "sd" and core_of(value).kind == "name":
            yield premise(relation(value, ">", Node("number", (), "0")))


def _said_of_all(text: str, mentions: list[Mention]) -> Iterator[tuple[int, Entry]]:
    """What is said with no name, as in "the observations are independent"."""
    rest = text
    for mention in mentions:
        if words.is_about_chance(mention.names[0], mention.description) and not mention.stated:
            for own in (mention.before, mention.after):
                rest = rest.replace(own, " " * len(own), 1) if own.strip() else rest
    rest = words.BETWEEN.sub(lambda match: " " * len(match[0]), rest)
    if claim := words.UNNAMED_JOINT_LAW.search(words.NEGATED.sub(lambda match: " " * len(match[0]), rest)):
        yield from ((claim.start(), entry) for entry in _joint_law(rest, []))
    elif denial := words.DEPENDENT.search(rest):
        yield denial.start(), quality("dependent")
    if sample := words.SAMPLE.search(text):
        yield sample.start(), quality("sample")
    for pattern, reach in words.SIDE_CONDITIONS:
        if found := pattern.search(text):
            yield found.start(), doubt(EVERYTHING, f'the text says "{found[0].strip()}"', reach)
