"""Rules of the source that no linter keeps."""

import ast
from collections import Counter
from pathlib import Path

import symest


def test_each_class_name_has_one_meaning():
    modules = [ast.parse(path.read_text(encoding="utf-8")) for path in Path(symest.__file__).parent.rglob("*.py")]
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
