"""Answers the chain checks' questions. The formats are those of package facts."""

from __future__ import annotations

import ast
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict

from scopes import Function, Repository, Scope
from survey import Survey
from values import Resolver, own_nodes


def definitions(scope: Scope) -> Iterator[Scope]:
    yield scope
    for bindings in scope.names.values():
        for binding in bindings:
            if binding.how == "define" and binding.node and not isinstance(binding.node, ast.Lambda):
                yield from definitions(scope.inner[binding.node])


def code(scope: Scope) -> Iterator[dict[str, object]]:
    if isinstance(scope.node, Function):
        first = min([scope.line, *(d.lineno for d in getattr(scope.node, "decorator_list", []))])
        yield {"file": scope.file, "line": first, "end": scope.node.end_lineno}
    else:
        for inner in scope.inner.values():
            yield from code(inner)


def answer(resolver: Resolver, scopes: dict[str, Scope], unit: str, data: str, to: str) -> object:
    file = unit.partition(":")[0]
    if file in resolver.repository.errors:
        return {"opaque": f"{file} does not parse"}
    if not to:
        return {}
    if unit not in scopes:
        return {"opaque": "it is a variable, not code"}
    try:
        survey = Survey(resolver, scopes[unit], data, to, scopes.get(to))
    except RecursionError:
        return {"opaque": "its code is nested too deeply"}
    nodes = [n for scope in survey.visited for n in own_nodes(scope.node, scope)]
    names = {name for scope in survey.visited for name in scope.names if name.isidentifier()}
    bindings = scopes[unit].names.get(data, [])
    changed = any(isinstance(n, ast.AugAssign) and ast.unparse(n.target) == data for n in nodes)
    constant = len(bindings) == 1 and bindings[0].how == "assign" and not changed
    return {
        "uses": [asdict(use) for use in survey.uses],
        "variables": sorted(names | {n.id for n in nodes if isinstance(n, ast.Name)}),
        "constant": constant and isinstance(bindings[0].node, ast.Constant),
        "steers": survey.flow.steers,
        "fates": survey.flow.fates(),
        "result_fates": survey.result.fates(),
    }


def main() -> None:
    sys.setrecursionlimit(5000)
    questions: list[dict[str, str]] = json.load(sys.stdin)
    files = sorted({q["unit"].partition(":")[0] for q in questions})
    repository = Repository(files)
    modules = list(filter(None, map(repository.load, files)))
    scopes = {scope.unit: scope for module in modules for scope in definitions(module)}
    units: dict[str, object] = {}
    for holder in (s for s in scopes.values() if s.is_class or not s.parent):
        for name, bindings in holder.names.items():
            if name.isidentifier() and bindings[-1].how == "assign":
                unit = holder.unit + ("." if holder.parent else ":") + name
                units[unit] = {"file": holder.file, "line": bindings[-1].line}
    for name, scope in scopes.items():
        units[name] = {"file": scope.file, "line": scope.line, "code": list(code(scope))}
    resolver = Resolver(repository)
    answers = [answer(resolver, scopes, **question) for question in questions]
    errors = [{"file": f, "line": n, "message": text} for f, (n, text) in repository.errors.items()]
    with open(sys.argv[1], "w") as out:
        json.dump({"units": units, "answers": answers, "errors": errors}, out)


main()
