"""The value of what a conditional law is given, which texts write in its small letter: Y | X = x ~ Uniform(0, x)."""

from dataclasses import replace

from symest.notation.syntax.tree import Name, Node, items_of, joined, mistake, name_of


def in_terms_of_the_given(heads: Node, given: Node, law: Node) -> tuple[Node, Node]:
    """What is given, with no values, and the law with each given variable in place of the name for its value."""
    variables = []
    for item in items_of(given):
        variable, value = item, _small_letter(item, heads, law)
        if item.kind == "relation":
            if item.text != "=" or (value := name_of(item.children[1])) is None:
                hint = "write one law for every value, as in Y | X = x ~ Poisson(2 x), or use I(X = 1) in it"
                raise mistake(item, "a law is given for a variable, not for an event", hint)
            variable = item.children[0]
        variables.append(variable)
        if value is not None and law.kind == "call":
            # The family keeps its name, though t(3) may be given T.
            law = law.with_children(law.children[0], _with(law.children[1], value.spelling, variable))
    return joined("list", variables), law


def _small_letter(variable: Node, heads: Node, law: Node) -> Name | None:
    """The x of a given X, where the law has no X, and x is not the argument of its formula."""
    name = name_of(variable)
    if name is None or not name.letter.istitle():
        return None
    used = {part.text for part in law.children[-1].walk() if part.kind == "name"} if law.children else set()
    is_a_formula = any(part.text.lower() in ("density", "mass") for part in law.walk())
    has_own_letter = any(part.text.lower() in used for part in heads.walk() if part.text.istitle())
    if name.letter in used or (is_a_formula and name.letter == "X" and not has_own_letter):
        return None
    return replace(name, letter=name.letter.lower())


def _with(node: Node, spelling: str, variable: Node) -> Node:
    if (name := name_of(node)) is not None:
        return variable if name.spelling == spelling else node
    return node.with_children(*(_with(child, spelling, variable) for child in node.children))
