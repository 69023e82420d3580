"""The macros that a web page gives to MathJax or KaTeX, as LaTeX definitions."""

import re
from collections.abc import Mapping
from typing import Any

_STRING = r"""(?:r|String\.raw)?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)"""
_ENTRY = re.compile(
    rf"""["']?\\*([A-Za-z]+)["']?\s*:\s*(?:\[\s*({_STRING})(?:\s*,\s*\d\s*,\s*({_STRING}))?|({_STRING}))"""
)
_TABLE = re.compile(rf"""\b[mM]acros["']?\s*[:=]\s*\{{((?:{_STRING}|//[^\n]*|[^}}])*+)\}}""")


def definitions_in_script(program: str) -> str:
    """The definitions for each table of macros in JavaScript or Python."""
    entries = (entry for table in _TABLE.finditer(program) for entry in _ENTRY.finditer(table[1]))
    return "".join(
        _definition(entry[1], _unquoted(entry[2] or entry[4]), _unquoted(entry[3]) if entry[3] else None)
        for entry in entries
    )


def definitions_in_table(table: Mapping[Any, Any]) -> str:
    """The definitions for a table that was read from YAML. A value is the body, or a list that opens with it."""
    definitions = []
    for name, value in table.items():
        parts = value if isinstance(value, list) else [value.get("macro") if isinstance(value, dict) else value]
        if parts and isinstance(parts[0], str):
            definitions.append(_definition(str(name).lstrip("\\"), parts[0], str(parts[2]) if parts[2:] else None))
    return "".join(definitions)


def _unquoted(literal: str) -> str:
    body = re.sub(r"^(?:r|String\.raw)?.|.$", "", literal)
    return body if literal[0] in "rS" else re.sub(r"\\([\\\"'])", r"\1", body)


def _definition(name: str, body: str, default: str | None) -> str:
    if not re.fullmatch("[A-Za-z]+", name):
        return ""
    braces = re.sub(r"\\.|[^{}]", "", body)
    while braces.count("}") > braces.count("{") and body.endswith("}"):  # MathJax forgives these
        body, braces = body[:-1], braces[:-1]
    if braces.count("}") != braces.count("{"):
        return ""
    count = max(re.findall(r"#(\d)", body), default="")
    signature = (f"[{count}]" if count else "") + ("" if default is None else f"[{default}]")
    return f"\\newcommand{{\\{name}}}{signature}{{{body}}}\n"
