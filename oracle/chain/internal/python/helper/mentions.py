"""Searches the whole repository for what is done with a name."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from functools import cache

from scopes import Repository, Scope, last_name

TEST = re.compile(r"(^|/)(tests?/|test_|conftest\.py)|_test\.py$")


@cache
def texts() -> dict[str, bytes]:
    """Returns the repository's own files, but for its tests."""
    found = {}
    for folder, inner, names in os.walk("."):
        inner[:] = [d for d in inner if d[0] != "." and d != "node_modules" and "pyvenv.cfg" not in names]
        for path in (os.path.normpath(os.path.join(folder, name)) for name in names):
            if path.endswith(".py") and not TEST.search(path) and os.path.isfile(path):
                with open(path, "rb") as f:
                    found[path] = f.read()
    return found


def modules_with(repository: Repository, *words: str) -> Iterator[Scope]:
    wanted = [word.encode() for word in words]
    for path, text in texts().items():
        if all(word in text for word in wanted):
            known = path in repository.modules
            module = repository.load(path)
            if module:
                yield module
            elif not known:
                repository.errors.pop(path, None)  # no chain depends on it


def within(scope: Scope) -> Iterator[Scope]:
    yield scope
    for inner in scope.inner.values():
        yield from within(inner)


def loads(node: ast.AST, names: set[str], called: bool) -> bool:
    """Reports whether code takes one of some names as a value, or with called also calls it."""
    if isinstance(node, ast.Name | ast.Attribute) and last_name(node) in names:
        return isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.Call) and last_name(node) in ("isinstance", "issubclass", "super"):
        return False
    for field, value in ast.iter_fields(node):
        if field == "func" and not called and isinstance(value, ast.Name | ast.Attribute):
            value = getattr(value, "value", None)
        if field not in ("annotation", "returns", "bases"):
            parts = value if isinstance(value, list) else [value]
            if any(isinstance(part, ast.AST) and loads(part, names, called) for part in parts):
                return True
    return False


def is_taken(repository: Repository, unit: Scope, called: bool = False) -> bool:
    """Reports whether anything could hand a function or class to code that does not name it."""
    plain = ("staticmethod", "classmethod", "abstractmethod", "dataclass", "final", "override")
    if any(last_name(d) not in plain for d in getattr(unit.node, "decorator_list", [])):
        return True
    for module in modules_with(repository, unit.name):
        nodes = list(ast.walk(module.node))
        names = {
            unit.name,
            *(n.asname or n.name for n in nodes if isinstance(n, ast.alias) and n.name == unit.name),
        }
        if loads(module.node, names, called):
            return True
    return False
