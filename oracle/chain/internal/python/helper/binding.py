"""Matches the arguments of a call with the parameters of its callee."""

from __future__ import annotations

import ast

from scopes import Function, Scope, last_name

# Decorators that leave a function's parameters as they are.
HARMLESS = {"staticmethod", "classmethod", "abstractmethod", "override", "final"}


def bind(
    call: ast.Call, callee: Scope, bound: bool, levels: dict[ast.AST, int]
) -> tuple[dict[str, int], str]:
    """Returns the level that each parameter gets, and why the call must fail, if it must.

    With bound, the first parameter is the receiver, and is left out.
    """
    if not isinstance(callee.node, Function):
        return {}, ""
    spec = callee.node.args
    positional = [a.arg for a in spec.posonlyargs + spec.args]
    required = positional[: len(positional) - len(spec.defaults)][bound:]
    required += [a.arg for a, default in zip(spec.kwonlyargs, spec.kw_defaults) if default is None]
    positional = positional[bound:]
    named = [a.arg for a in spec.args + spec.kwonlyargs]
    rest, more = (a.arg if a else "" for a in (spec.vararg, spec.kwarg))
    given: dict[str, int] = {}
    fault, spread = "", -1  # the level of what a star may put anywhere
    for i, arg in enumerate(call.args):
        if isinstance(arg, ast.Starred) or spread >= 0:
            spread = max(spread, levels.get(arg, 0))
        elif name := positional[i] if i < len(positional) else rest:
            given[name] = max(given.get(name, 0), levels.get(arg, 0))
        else:
            fault = "takes fewer arguments"
    for keyword in call.keywords:
        level = levels.get(keyword.value, 0)
        if keyword.arg is None:
            spread = max(spread, level)
        elif keyword.arg in named:
            fault = f"gets {keyword.arg} twice" if keyword.arg in given else fault
            given[keyword.arg] = level
        elif more:
            given[more] = max(given.get(more, 0), level)
        else:
            fault = f"has no parameter {keyword.arg}"
    if spread < 0 and (lacking := [name for name in required if name not in given]):
        fault = fault or f"also needs {lacking[0]}"
    if any(last_name(d) not in HARMLESS for d in getattr(callee.node, "decorator_list", [])):
        return {}, ""
    names = [*positional, *(a.arg for a in spec.kwonlyargs), *filter(None, [rest, more])]
    into = {name: given.get(name, 0) for name in names}
    for name in names:
        if name not in given or name in (rest, more):
            into[name] = max(into[name], spread)
    return into, fault and f"calls {callee.unit.partition(':')[2]} in a way that must fail: it {fault}"
