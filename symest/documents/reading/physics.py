"""The commands of the physics, derivative and diffcoeff packages, whose arguments are optional, in plain LaTeX."""

import re

from symest.documents.reading.located import Located, argument, joined

_DERIVATIVE = re.compile(
    r"\\(p?dv|odv|(?:partial)?derivative|pderivative|diffp?)(?![A-Za-z])\*?(?:\[(\w+)\])?(?=\s*\{)"
)
_EVALUATION = re.compile(r"\\eval(?:uated)?(?![A-Za-z])\*?(?=\s*\{)")
_MATRIX = re.compile(r"\\mqty\s*(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\])")


def without_physics(text: Located) -> Located:
    for match in reversed(list(_DERIVATIVE.finditer(text.text))):
        text = _with_derivative(text, match)
    for match in reversed(list(_EVALUATION.finditer(text.text))):
        body, end = argument(text, match.end())
        text = joined([text[: match.start()], text.inserted(r"\left. ", match.start()), body,
                       text.inserted(r"\right|", end - 1), text[end:]])  # fmt: skip

    def matrix(match: re.Match[str]) -> Located:
        opening, closing = (
            text.inserted(r"\begin{pmatrix}", match.start()),
            text.inserted(r"\end{pmatrix}", match.end()),
        )
        return joined([opening, text.group(match, match.lastindex or 0), closing])

    return text.sub(_MATRIX, matrix)


def _with_derivative(text: Located, match: re.Match[str]) -> Located:
    """One argument is the variable of an operator. Two or three are the function and its variables."""
    is_partial = match[1].startswith("p") or match[1].endswith("p")
    arguments: list[Located] = []
    end = match.end()
    while len(arguments) < (3 if is_partial else 2) and re.compile(r"\s*\{").match(text.text, end):
        found, end = argument(text, end)
        arguments.append(found)
    if match[1] == "diff" and len(arguments) == 1:
        return text  # a differential

    def put(latex: str) -> Located:
        return text.inserted(latex, match.start())

    function, variables = (arguments[0], arguments[1:]) if arguments[1:] else (text[:0], arguments)
    variables = [
        whole.group(part, 0) for whole in variables for part in re.finditer(r"(?:\{[^{}]*\}|[^,])+", whole.text)
    ]
    sign, order = r"\partial" if is_partial else "d", match[2] or str(len(variables))
    raised = "" if order == "1" else f"^{{{order}}}"
    is_simple = re.fullmatch(r"[^-+]*", function.text)
    top = [put(rf"\frac{{{sign}{raised} "), *([function] if is_simple else [put("("), function, put(")")])]
    bottom = [part for variable in variables for part in (put(f"{sign} {{"), variable, put("}"))]
    ending = put(f"{raised if len(variables) == 1 else ''}}}")
    return joined([text[: match.start()], *top, put("}{"), *bottom, ending, text[end:]])
