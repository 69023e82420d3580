"""Finding the names that a sentence speaks of, and sharing out its words and its values among them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from symest.documents.chains import Chain
from symest.documents.context import letters
from symest.documents.context import vocabulary as words
from symest.documents.context.law_spellings import usual_law
from symest.documents.trees import (
    COUNTERS,
    applied,
    called,
    general_term,
    is_numbered,
    listed_terms,
    names_in,
    parameter_name,
    squared_name,
    subscripted,
    template,
)
from symest.frozen import frozen
from symest.notation import Name, Node
from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.syntax.tree import bare, core_of, items_of

_CLAUSE = re.compile(r"§(\d+)")
_JOINED = re.compile(r"\s*(?:,\s*)?(?:\.\.\.\s*,\s*)?(?:and\s+|or\s+)?(?:the\s+)?")
_WITH_NOUN = re.compile(r"\s*and the (?:[a-z-]+ ){1,2}")
_NEXT_VALUE = re.compile(r"\s*(?:,|,? ?and) (§\d+)(?! ?(?:is|are|be|an?|has|have|denotes)\b)")
_THINGS = re.compile(r"\s*(?:(?!(?:is|be|are|an?|has|denotes|follows)\b)[a-z.-]+,? ){0,5}[a-z]{2,}[^siu]s\b")
# The t of "t-distribution" and the k of "kth class" are not what the sentence speaks of.
_MODIFIES = re.compile(r" ?- ?(?!values?\b|variables?\b|s\b)[a-z]| ?th\b")
# In "the inverse of the matrix A is symmetric", the verb is not about A.
_ATTRIBUTE_OF = re.compile(r"\bthe (?!value|vector|matrix|set|case)[a-z]+ of (?:the|an?) (?:[a-z-]+ ){1,3}$")
_LAW_OF = re.compile(r"\b(?:prior|distribution|law) of (?:(?:the|an?) (?:[a-z-]+ ){1,3})?$")
_NUMERALS = {"unit": "1"} | {word: str(value) for value, word in enumerate(words.NUMERALS)}
_OF_LAYOUT = ("dimensions", "length", "rank", "law")


@dataclass
class Mention:
    """A name with the words that describe it and the values among them.

    Names that are described together share `group`.
    """

    name: Name
    group: "Group"
    size: Node | None = None
    squared: bool = False  # it is written as s^2, and the words are about that square
    values: list[tuple[str, Node]] = field(default_factory=list)

    @property
    def tree(self) -> Node:
        return template("s^2", s=self.name.node) if self.squared else self.name.node


@dataclass
class Group:
    start: int
    end: int
    stated: bool = False  # its name is the left side of a formula
    of_law: bool = False  # the words describe its distribution, and not its values
    before: str = ""
    after: str = ""
    members: list[Mention] = field(default_factory=list)

    @property
    def description(self) -> str:
        return f"{self.before} {self.after}"

    @property
    def is_about_chance(self) -> bool:
        return words.is_about_chance(self.members[0].name, self.description)

    def give(self, word: str, values: Sequence[Node]) -> None:
        """One value each, or the same for all. A lone name may have several parameters."""
        if word == "parameter" and len(self.members) == 1:
            self.members[0].values += [(word, value) for value in values]
            return
        shares = values if len(values) == len(self.members) else [values[0]] * len(self.members)
        for member, value in zip(self.members, shares, strict=True):
            member.values.append((word, value))


@frozen
class _Value:
    """A formula that is a value rather than a subject: "with mean §1", "an §2 matrix", "drawn from §3"."""

    start: int
    end: int
    word: str
    trees: tuple[Node, ...]


def groups_in(text: str, chains: Sequence[Chain], topic: Sequence[Name]) -> list[Group]:
    """The groups of names in a sentence.

    A value with no owner in the sentence goes to the `topic`, the random name that was last spoken of.
    """
    values = list(_values(text, chains))
    groups = _groups(text, chains, values)
    _share_words(groups, text)
    spoken_of = Group(0, 0, stated=True, after=" ".join(words.FAMILY.findall(text) + re.findall(r"\bper\b", text)))
    several = re.search(r"\b(both|each|all)\b", text)
    spoken_of.members = [Mention(name, spoken_of) for name in (topic if several else topic[:1])]
    for value in values:
        if _is_said_of_formula(value, groups, text):
            continue
        owner = _owner(groups, value, text)
        is_of_things = text[: value.start].endswith(" a ") and not re.search("population|distribut", text)
        is_of_things = is_of_things or _speaks_of_parts(text[: value.start])
        if owner or (
            re.search(r"\b(with|has|have|population|common|same)\b", text[: value.start]) and not is_of_things
        ):
            (owner or spoken_of).give(value.word, value.trees)
    return [*groups, spoken_of] if any(member.values for member in spoken_of.members) else groups


def _is_said_of_formula(value: _Value, groups: Sequence[Group], text: str) -> bool:
    """Whether the subject of "§0 has the law §1, whose variance is §2" is a formula, and no name."""
    subjects = [*re.finditer(r"§\d+(?= (?:has|have|follows?)\b)", text[: value.start])]
    return bool(subjects) and not any(subjects[-1].start() < group.end <= value.start for group in groups)


def _speaks_of_parts(before: str) -> bool:
    """Whether a value after these words may belong to the trials or the terms of the topic, and not to the topic."""
    made_of = any(before[each.end() :].strip() for each in words.MADE_OF.finditer(before))
    return made_of or re.search(r"\btrials\b", before) is not None or len({*words.FAMILY.findall(before)}) > 1


def subjects(chain: Chain) -> tuple[list[Name], Node | None]:
    """The names that a formula's first side lists, and how many terms they have if they make a sequence."""
    tree = chain.tree(0)
    if tree is None or _is_count(chain):
        return [], None
    listed = listed_terms(tree)
    if listed and (listed[1].kind != "number" or len(items_of(bare(tree))) > 2):
        return [general_term(listed[0])], listed[1]
    if family := _indexed_family(tree):
        return [family], None
    while tree.kind == "group":
        tree = tree.children[0]
    if endless := _endless(tree):
        return [endless], None
    if tree.kind == "given":
        tree = tree.children[0]
    items = [part for item in items_of(tree) if item.kind != "dots" for part in items_of(bare(item))]
    names = [name for item in items if (name := parameter_name(item))]
    return (names, listed and listed[1]) if len(names) == len(items) else ([], None)


def _indexed_family(tree: Node) -> Name | None:
    """The general term of (X_n)_{n >= 1}."""
    if tree.kind == "evaluated":
        tree = subscripted(Node("group", tree.children[:1], "()"), tree.children[1])
    scripted = tree.children[0] if tree.kind == "power" else tree
    if scripted.kind != "subscript" or scripted.children[1].kind != "relation" or core_of(tree).kind != "group":
        return None
    name = parameter_name(core_of(tree).children[0])
    is_term = name and is_numbered(name) and name.subscript in scripted.children[1].children[:2]
    return general_term(name) if name and is_term else None


def _is_count(chain: Chain) -> bool:
    """Whether it is like t = 1, 2, ..., which only interrupts the description of a sequence."""
    index, values = chain.tree(0), chain.tree(1) if chain.relations == ["="] else None
    return bool(index and values and index.is_name(*COUNTERS) and values.kind == "list")


def _endless(tree: Node) -> Name | None:
    """The general term of X_1, X_2, ..."""
    *items, last = items_of(tree)
    listed = listed_terms(Node("list", tuple(items))) if last.kind == "dots" else None
    return general_term(listed[0]) if listed else None


def _values(text: str, chains: Sequence[Chain]) -> Iterator[_Value]:
    done = 0
    for match in re.finditer(rf"{words.PARAMETER.pattern}|§(?P<clause>\d+)", text):
        if match.start() >= done and (
            found := _named_value(match, chains) if match["clause"] is None else _bare_value(match, chains)
        ):
            word, trees, done = *found, match.end()
            several = word == "law" or (match["word"] or "").endswith("s")
            while several and (more := _NEXT_VALUE.match(text, done)) and (tree := value_at(more[1], chains)):
                trees, done = (*trees, tree), more.end()
            yield _Value(match.start(), done, word, trees)


def value_at(written: str, chains: Sequence[Chain]) -> Node | None:
    """The value that a number or a formula in the prose stands for. That of "p > 0" or "p = 0.3" is p."""
    if written[0] != "§":
        return template(_NUMERALS.get(written, written))
    chain = chains[int(written[1:])]
    return chain.tree(0) if set(chain.relations) <= {">", "<", ">=", "!=", "in"} or _is_setting(chain) else None


def _is_setting(chain: Chain) -> bool:
    """Whether it gives a number to a parameter, as p = 0.3 does."""
    if set(chain.relations) != {"="} or len(chain.trees) < len(chain.parsed) or any(map(names_in, chain.trees[1:])):
        return False
    name = parameter_name(chain.trees[0])
    return name is not None and not name.accents and letters.is_usually_constant(name.letter)


def _word_for_setting(parameter: Node) -> str:
    """What the letter of a parameter makes it, where no word does."""
    name = names_in(parameter)[0].letter
    if name == "sigma":
        return "variance" if squared_name(parameter) else "sd"
    return {"mu": "mean", letters.SIZE: "length"}.get(name, "parameter")


def _named_value(match: re.Match[str], chains: Sequence[Chain]) -> tuple[str, tuple[Node, ...]] | None:
    word = match["word"] or match["noun"] or match["amount"] or match["hyphenated"]
    tree = value_at(match["value"] or match["adjective"] or match["quantity"] or match["nought"], chains)
    owned = re.search(r"\b(?:whose|their|its) $", match.string[: match.start()])
    if tree is None or (match["verb"] and not owned):
        return None
    if match["amount"] and not all(letters.is_usually_constant(name.letter) for name in names_in(tree)):
        return None
    is_moment = word.split()[-1].removesuffix("s") in ("mean", "variance", "deviation")
    if (
        is_moment
        and words.IN_PASSING.search(match.string[: match.start()])
        and match.string[match.end() :][:4] != " of "
    ):
        return None
    tree = bare(tree) if word == "parameters" else tree
    listed = listed_terms(tree)
    trees = (general_term(listed[0]).node,) if listed and listed[1].kind != "number" else items_of(tree)
    return words.PARAMETER_WORDS[word.removesuffix(" of success").split()[-1].removesuffix("s")], trees


def _bare_value(match: re.Match[str], chains: Sequence[Chain]) -> tuple[str, tuple[Node, ...]] | None:
    chain, before, after = chains[int(match["clause"])], match.string[: match.start()], match.string[match.end() :]
    tree = chain.tree(0)
    if tree is not None and _is_setting(chain) and words.BEFORE_SETTING.search(before):
        return _word_for_setting(tree), (tree,)
    if tree is None or chain.relations:
        return None
    sizes = bare(tree)
    if sizes.kind == "product" and len(sizes.children) == 2 and re.search(r"\\times|×", chain.clause.sides[0].text):
        return "dimensions", (sizes,)
    if re.match(r"\s*-\s*(dimensional|vector)", after):
        return "length", (tree,)
    if tree.kind == "group" and len(items_of(tree.children[0])) == 2 and words.BEFORE_INTERVAL.search(before):
        return "law", (applied("Uniform", *tree.children[0].children),)
    call = called(law := usual_law(bare(tree)))
    if call and call.name.letter.lower() in FAMILY_NAMES and not call.given and words.BEFORE_LAW.search(before):
        return None if call.name.letter in ("f", "t", "F", "exp", "n", "u", "ln") else ("law", (law,))
    if (family := words.FAMILY_BEFORE.search(before)) and (family[2] or tree.is_group("()")):
        return "law", (applied(words.family_named(family[1]), *items_of(bare(tree))),)
    return None


def _groups(text: str, chains: Sequence[Chain], values: list[_Value]) -> list[Group]:
    groups: list[Group] = []
    for match in _CLAUSE.finditer(text):
        chain = chains[int(match[1])]
        names, size = subjects(chain)
        if not names or any(value.start <= match.start() < value.end for value in values):
            continue
        if _MODIFIES.match(text, match.end()):
            continue
        if groups and (whole := _listed_apart(groups[-1], names, text[groups[-1].end : match.start()])):
            groups[-1].end, groups[-1].members = match.end(), [whole]
            continue
        squares = {squared_name(bare(item)) for item in items_of(chain.trees[0])}
        stated = bool(set(chain.relations) & {"=", ":=", "~"})
        if stated or not groups or not _joins(groups[-1], match):
            groups.append(Group(match.start(), match.end(), stated))
        groups[-1].end = match.end()
        groups[-1].members += [Mention(name, groups[-1], size, name in squares) for name in names]
    return groups


def _listed_apart(group: Group, names: Sequence[Name], gap: str) -> Mention | None:
    """The whole sequence, where X_1, ..., X_n is written with its dots outside the formulas."""
    if group.stated or not re.fullmatch(r"[\s,]*(?:\.\.\.|…)[\s,]*(?:and )?", gap):
        return None
    terms = [*(member.name.node for member in group.members), Node("dots"), *(name.node for name in names)]
    listed = listed_terms(Node("list", tuple(terms)))
    return Mention(general_term(listed[0]), group, listed[1]) if listed else None


def _joins(group: Group, match: re.Match[str]) -> bool:
    """In "§0 exceeds §1 and §2 is fixed", the last name starts a new phrase."""
    text = match.string
    singular = re.match(r"\s*(is|has|denotes|an?)\b", text[match.end() :]) and not re.search(
        r"(^|each)\s*$", text[: group.start]
    )
    gap = text[group.end : match.start()]
    both = _WITH_NOUN.fullmatch(gap) and re.match(r"\s*are (?:both|independent|uncorrelated)\b", text[match.end() :])
    plural = both and not re.search(r"\b(?:is|are|be|of)\b[a-z ]*$", text[: group.start])
    return bool(_JOINED.fullmatch(gap) or plural) and not group.stated and not singular


def _share_words(groups: list[Group], text: str) -> None:
    done, following = 0, []
    for group in groups:
        gap = text[done : group.start]
        cut = max((match.end() for match in words.PHRASE_START.finditer(gap)), default=0)
        group.before, done = gap[cut:], group.end
        if re.search(r"\bprior (?:distribution )?(?:of|for|on)\s*$", gap):
            group.before = "prior"
        is_lone = not (group.members[1:] or group.members[0].size or group.members[0].name.subscript)
        if is_lone and re.search(r"\b(?:number of|of two|of three|of several) [a-z ]*s $", gap):
            group.before = ""  # one name for several things stands for what is made of them
        following.append(gap[:cut])
    inherited, previous = "", None
    for group, after, later in zip(groups, [*following[1:], text[done:]], [*groups[1:], None], strict=False):
        is_object = not group.before.strip() and words.PREPOSITION.search(text[: group.start]) is not None
        group.of_law = _LAW_OF.search(text[: group.start]) is not None
        is_possessor = _ATTRIBUTE_OF.search(text[: group.start]) and re.match(r"\s*(?:is|has)\b", after)
        is_object = bool(is_object or is_possessor) and not group.of_law
        own, *alike = re.split(r",? (?:as|so) (?:are|is)\b", after)
        own = words.PHRASE_END.split(own)[0] if words.PREDICATE.match(own) and not is_object else ""
        is_count = _counts_things(group, own) or _is_number_of_things(group, text)
        own = "" if is_count or re.search(r"\bonce\s*$", text[: group.start]) else own
        group.after = own or inherited
        if alike or own:
            inherited = group.after if alike else ""
        if previous and _is_complement(group, previous, text):
            previous.after, group.after = group.after, ""
        previous = group
        if later and (link := words.BETWEEN.search(text[group.end : later.start])):
            group.after = group.after.replace(link[1], "")
            for other in later.members:
                group.give(link[1], [other.name.node])


def _counts_things(group: Group, after: str) -> bool:
    """Whether it is the n of "n independent variables", which the words do not describe."""
    names = [member.name for member in group.members]
    return len(names) == 1 and names[0].letter in letters.COUNTS and _THINGS.match(after) is not None


def _is_complement(group: Group, previous: Group, text: str) -> bool:
    """In "estimates §0 of the constant §1 are independent", the verb is about the first."""
    linked = re.fullmatch(r"\s*(of|for)\b[a-z ]*", text[previous.end : group.start])
    return bool(linked) and not previous.after and previous.is_about_chance and not group.is_about_chance


def _owner(groups: list[Group], value: _Value, text: str) -> Group | None:
    earlier = [group for group in groups if group.start < value.start]
    later = next((group for group in groups if group.start > value.start), None)
    between = text[value.end : later.start] if later else ""
    if value.word in _OF_LAYOUT:
        is_prior = value.word == "law" and re.fullmatch(r" prior (?:distribution )?(?:on|for) ", between)
        if later and (len(between) <= len(later.before) or is_prior):
            return later
        return _last_named(earlier, value, text)
    if later and (between.strip() == "of" or (not earlier and len(between) <= len(later.before))):
        return later if later.is_about_chance else None
    owners = [group for group in earlier if group.is_about_chance]
    return next((group for group in reversed(owners) if not _is_passed_over(group, text)), None)


def _last_named(earlier: list[Group], value: _Value, text: str) -> Group | None:
    """The group before a size or a law. A law prefers one that may be random, and is never that of a count."""
    subjects = [group for group in earlier if group.is_about_chance and value.word == "law"]
    last = next(reversed(subjects or earlier), None)
    return None if last and value.word == "law" and _is_number_of_things(last, text) else last


def _is_number_of_things(group: Group, text: str) -> bool:
    """Whether it is the r of "the sum of r gaps"."""
    name, *others = (member.name for member in group.members)
    is_plain = not (others or name.subscript or group.stated or group.of_law) and name.letter.islower()
    is_counted = re.search(r"\b(?:of|first|last|all|these) $", text[: group.start]) and _THINGS.match(text, group.end)
    return bool(is_plain and is_counted)


def _is_passed_over(group: Group, text: str) -> bool:
    """In "§0 is independent of §1 with mean §2" the mean is that of §0, unless a "which" turns to §1."""
    relative = re.match(r"\s*,? ?(?:which|that|whose)\b", text[group.end :])
    return not relative and words.BETWEEN.search(text[: group.start]) is not None
