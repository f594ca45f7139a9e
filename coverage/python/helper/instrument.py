"""Compiles a program's own files with a counter before each statement.

Its argument is a file with a JSON object: "files" maps each file's name in the source to the path from
which it is run, "entry" is the script that starts the program, and "out" is a folder. There it
writes what runtime.py loads. It prints the executable lines, in the order of their counters.

Those are the lines of coverage.py: the first of each statement, decorator, except and case,
but for docstrings, declarations and what its default settings exclude.
"""

from __future__ import annotations

import ast
import importlib.util
import json
import marshal
import os
import re
import sys
import zlib
from typing import Any

EXCLUDED = re.compile(
    r"#\s*(pragma|PRAGMA)[:\s]?\s*(no|NO)\s*(cover|COVER)"
    r"|^\s*(((async )?def .*?)?[\])]+(\s*->.*?)?:\s*)?\.\.\.\s*(#|$)"
    r"|if (typing\.)?TYPE_CHECKING:"
)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
PLACES = 32 << 10  # of comparisons, on the board


class Counting:
    """Adds counters to one file. Their numbers are set once all its lines are known."""

    def __init__(self, text: str) -> None:
        self.text = text.split("\n")
        self.uses: list[tuple[int, ast.Constant]] = []
        self.functions: dict[int, tuple[str, int]] = {}  # by the first line of the body

    def counter(self, line: int, at: ast.AST) -> ast.stmt:
        statement = ast.parse("__hits__[0] = __more__[__hits__[0]]").body[0]
        for node in ast.walk(statement):
            ast.copy_location(node, at)
            if isinstance(node, ast.Constant):
                self.uses.append((line, node))
        return statement

    def is_excluded(self, node: Any) -> bool:
        first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
        body = getattr(node, "body", None)
        last = max(node.lineno, body[0].lineno - 1) if body else getattr(node, "end_lineno", first)
        return any(EXCLUDED.search(line) for line in self.text[first - 1 : last])

    def block(self, body: list[ast.stmt], scope: str) -> list[ast.stmt]:
        out: list[ast.stmt] = []
        waiting: list[ast.stmt] = []
        for node in body:
            is_text = isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)
            if is_text and not out or isinstance(node, (ast.Global, ast.Nonlocal)) or self.is_excluded(node):
                out.append(node)
                continue
            lines = {n.lineno for n in [node, *getattr(node, "decorator_list", [])]}
            waiting += [self.counter(line, node) for line in sorted(lines)]
            # Nothing may come before an import from __future__.
            if not (isinstance(node, ast.ImportFrom) and node.module == "__future__"):
                out, waiting = out + waiting, []
            self.descend(node, scope)
            out.append(node)
        return out + waiting

    def descend(self, node: Any, scope: str) -> None:
        before = len(self.uses)
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            scope += node.name + "."
        for field in ("body", "orelse", "finalbody"):
            if getattr(node, field, None):
                setattr(node, field, self.block(getattr(node, field), scope))
        if isinstance(node, FUNCTIONS) and len(self.uses) > before:
            line = self.uses[before][0]
            self.functions[line] = (scope[:-1], node.lineno)
        for clause in getattr(node, "handlers", []) + getattr(node, "cases", []):
            head = getattr(clause, "pattern", clause)
            if not self.is_excluded(head):
                clause.body = [self.counter(head.lineno, head), *self.block(clause.body, scope)]


class Comparing(ast.NodeTransformer):
    """Passes each value that is compared with constants through __compared__."""

    def __init__(self, name: str) -> None:
        self.name = name

    def watch(self, value: ast.expr, other: ast.expr) -> ast.expr:
        parts = other.elts if isinstance(other, (ast.Tuple, ast.List, ast.Set)) else [other]
        wanted: Any = tuple(
            p.value for p in parts if isinstance(p, ast.Constant) and type(p.value) in (str, int)
        )
        if not wanted:
            return value
        place = zlib.crc32(f"{self.name}:{value.lineno}:{value.col_offset}".encode()) % PLACES
        call = ast.Call(
            ast.Name("__compared__", ast.Load()), [value, ast.Constant(wanted), ast.Constant(place)], []
        )
        return ast.copy_location(call, value)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        node.left = self.watch(node.left, node.comparators[0])
        return node


def imports_of(tree: ast.Module) -> list[str]:
    """Returns the modules that a script imports as it starts."""
    names: list[str] = []
    for node in tree.body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return names


def parse(path: str) -> tuple[str, ast.Module]:
    with open(path, "rb") as f:
        text = importlib.util.decode_source(f.read())
    return text, ast.parse(text, path)


def main() -> None:
    with open(sys.argv[1], "rb") as f:
        request = json.load(f)
    sys.setrecursionlimit(10_000)
    lines: list[dict[str, Any]] = []
    compiled: dict[str, str] = {}
    entry = parse(request["entry"])[1]
    for name, path in sorted(request["files"].items()):
        try:
            text, tree = parse(path)
            compile(tree, path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            continue  # such as a template; it fails alike in both builds, if it is ever imported
        counting = Counting(text)
        tree.body = counting.block(tree.body, "")
        numbers = {line: len(lines) + i for i, line in enumerate(sorted({line for line, _ in counting.uses}))}
        for line, constant in counting.uses:
            constant.value = numbers[line]
        for line in numbers:
            function, start = counting.functions.get(line, ("", 0))
            lines.append({"File": name, "Number": line, "Func": function, "Start": start})
        code = compile(
            ast.fix_missing_locations(Comparing(name).visit(tree)), path, "exec", dont_inherit=True
        )
        compiled[path] = os.path.join(request["out"], f"{len(compiled)}.code")
        with open(compiled[path], "wb") as out:
            marshal.dump(code, out)
    with open(os.path.join(request["out"], "program"), "wb") as out:
        marshal.dump((request["entry"], imports_of(entry), compiled, len(lines)), out)
    json.dump(lines, sys.stdout)


if __name__ == "__main__":
    main()
