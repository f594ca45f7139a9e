"""Lists what one unit does with the others."""

from __future__ import annotations

import ast
import math
from dataclasses import dataclass

from flow import HELD, MAYBE, NO, Flow
from scopes import Function, Scope, children, last_name
from values import DYNAMIC, UNKNOWN, Broken, Collection, Instance, Module, Resolver, Value


@dataclass
class Use:
    file: str
    line: int
    kind: str
    target: str
    flow: int = 0  # no, maybe or yes
    doubt: str = ""
    broken: str = ""


def arity(scope: Scope) -> float:
    """Returns how many positional arguments a method takes."""
    if not isinstance(scope.node, Function) or scope.node.args.vararg or scope.decorated("staticmethod"):
        return math.inf
    return len(scope.node.args.posonlyargs + scope.node.args.args)


def is_stub(method: Scope) -> bool:
    body = getattr(method.node, "body", None)
    last = body[-1] if isinstance(body, list) and len(body) <= 2 else None
    return isinstance(last, ast.Raise) and last_name(last.exc) == "NotImplementedError"


class Survey:
    def __init__(self, resolver: Resolver, unit: Scope, data: str, wanted: str, to: Scope | None):
        self.resolver, self.unit, self.wanted, self.to = resolver, unit, wanted, to
        self.wanted_name = wanted.replace(":", ".").rpartition(".")[2]
        self.uses: list[Use] = []
        self.visited: set[Scope] = set()
        self.flow = Flow(resolver, data)
        for scope in unit.inner.values() if unit.is_class else [unit]:
            self.flow.follow(scope)
        self.enter(unit)
        self.imports()
        self.implements()

    def add(self, scope: Scope, node: ast.AST | None, kind: str, target: str) -> Use:
        level = self.flow.into.get(node, NO) if node else NO
        flow = 2 if level >= HELD else int(level == MAYBE)
        self.uses.append(Use(scope.file, getattr(node, "lineno", scope.line), kind, target, flow))
        return self.uses[-1]

    def enter(self, scope: Scope) -> None:
        if scope not in self.visited:
            self.visited.add(scope)
            for child in children(scope.node):
                if child in getattr(scope.node, "decorator_list", []) and scope.parent:
                    self.decorator(child, scope.parent)
                elif child not in getattr(scope.node, "bases", []):
                    self.visit(child, scope)

    def decorator(self, node: ast.AST, scope: Scope) -> None:
        if isinstance(node, ast.Call):
            self.visit(node, scope)
        else:
            for value in self.resolver.evaluate(node, scope):
                self.called(value, node, scope)

    def visit(self, node: ast.AST, scope: Scope, is_value: bool = True) -> None:
        if node in scope.inner:
            # A nested function counts once it is named, or handed to a decorator.
            nested = isinstance(scope.node, Function) and not isinstance(node, ast.Lambda)
            if not nested or getattr(node, "decorator_list", []):
                self.enter(scope.inner[node])
            return
        if isinstance(node, ast.Call):
            self.call(node, scope)
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            if isinstance(node, ast.Attribute):
                self.attribute(node, scope)
            for value in self.resolver.evaluate(node, scope):
                if is_value or isinstance(value, Collection):
                    self.referred(value, node, scope)
        # Testing for a class, catching it or naming it alone hands nothing to it.
        tests = isinstance(node, ast.Call) and last_name(node) in ("isinstance", "issubclass")
        passes = not tests and not isinstance(node, ast.Expr | ast.Compare | ast.ExceptHandler)
        for child in children(node):
            inner = child is getattr(node, "func", None) or isinstance(node, ast.Attribute)
            self.visit(child, scope, passes and not inner and (is_value or not hasattr(node, "elts")))

    def attribute(self, node: ast.Attribute, scope: Scope) -> None:
        for value in self.resolver.evaluate(node.value, scope):
            if isinstance(value, Instance):
                for m in self.resolver.class_member(self.resolver.lineage(value.of), node.attr):
                    if isinstance(m, Scope) and m.decorated("property", "cached_property"):
                        self.add(scope, node, "calls", m.unit)

    def referred(self, value: Value, node: ast.AST, scope: Scope) -> None:
        if isinstance(value, Collection):
            for item in value.items:
                self.referred(item.of if isinstance(item, Instance) else item, node, scope)
        elif isinstance(value, Scope) and self.is_closure(value):
            self.enter(value)
        elif isinstance(value, Scope):
            self.add(scope, node, "refers", value.unit)
        elif isinstance(value, Broken) and value.name == self.wanted_name:
            self.add(scope, node, "refers", self.wanted).broken = f"names {value.name}, which {value.why}"

    def is_closure(self, scope: Scope) -> bool:
        inside = scope.parent is not None and isinstance(scope.parent.node, Function)
        return (inside or isinstance(scope.node, ast.Lambda)) and scope is not self.to

    def call(self, node: ast.Call, scope: Scope) -> None:
        for value in self.resolver.callees(node, scope):
            self.called(value, node, scope)
        to, func = self.to, node.func
        if not isinstance(func, ast.Attribute) or to is None:
            return
        for value in self.resolver.evaluate(func.value, scope):
            owner = to if to.is_class else to.owner
            if not isinstance(value, Instance) or value.exact or not owner:
                continue
            overrides = func.attr in to.names if to.is_class else func.attr == to.name
            if overrides and self.conforms(owner, value.of) == "":
                self.add(scope, node, "calls", self.wanted)

    def called(self, value: Value, node: ast.AST, scope: Scope) -> None:
        if isinstance(value, Instance):
            for method in self.resolver.instance_attribute(value.of, "__call__"):
                self.called(method if isinstance(method, Scope) else UNKNOWN, node, scope)
        elif isinstance(value, Scope) and self.is_closure(value):
            self.enter(value)
        elif isinstance(value, Scope):
            if value.is_class:
                self.add(scope, node, "constructs", value.unit)
                for init in self.resolver.class_member(self.resolver.lineage(value), "__init__"):
                    if isinstance(init, Scope) and init is self.to:
                        self.add(scope, node, "calls", init.unit)
            elif value.owner and value.owner is self.to and value.decorated("classmethod"):
                if any(getattr(v, "of", None) is self.to for v in self.resolver.returned(value)):
                    self.add(scope, node, "constructs", self.wanted)
            self.add(scope, node, "calls", value.unit)
        elif isinstance(value, Broken) and value.name == self.wanted_name:
            for kind in "calls", "constructs":
                self.add(scope, node, kind, self.wanted).broken = f"names {value.name}, which {value.why}"
        elif value == UNKNOWN:
            self.unresolved(node, scope)

    def unresolved(self, node: ast.AST, scope: Scope) -> None:
        func = getattr(node, "func", node)
        if isinstance(func, ast.Attribute) and func.attr != self.wanted_name:
            return
        if isinstance(func, ast.Attribute) and not (self.to and self.to.owner):
            # An object that we know nothing of is seldom the module.
            if last_name(func.value) not in DYNAMIC | {"self", "cls"} and "." in ast.unparse(func.value):
                return
        for kind in ["calls", "constructs"] if self.to and self.to.is_class else ["calls"]:
            doubt = f"it calls {ast.unparse(func):.60}, which is only known at run time"
            self.add(scope, node, kind, self.wanted).doubt = doubt

    def imports(self) -> None:
        repository, (file, _, name) = self.resolver.repository, self.wanted.partition(":")
        name = name.partition(".")[0]
        target = repository.load(file)
        wanted = self.resolver.member(target, name, None, False) if target and name else None
        for scope in dict.fromkeys([self.unit.module, *sorted(self.visited, key=lambda s: s.line)]):
            for binding in (b for bs in scope.names.values() for b in bs if b.how == "import"):
                path = repository.locate(binding.module, scope.file)
                if path is None or binding.typing_only:
                    continue
                values: list[Value] = [Module(path)]
                if binding.member:
                    values = self.resolver.imported(binding, scope)
                if binding.member == "*":
                    values = self.resolver.starred(scope, name) or []
                if not name and repository.file_of(path) == file:
                    self.add(scope, binding.node, "imports", self.wanted)
                for value in values:
                    inside = (
                        self.resolver.attribute(value, name)
                        if isinstance(value, Module) and name
                        else [value]
                    )
                    if wanted and inside == wanted:
                        self.add(scope, binding.node, "imports", self.wanted)
                    elif isinstance(value, Module):
                        self.add(scope, binding.node, "imports", repository.file_of(value.path))
                    elif isinstance(value, Scope):
                        self.add(scope, binding.node, "imports", value.unit)

    def conforms(self, cls: Scope, base: Scope) -> str | None:
        """Returns the method that cls lacks to be a base, "" if none, or None if unrelated."""
        lineage = self.resolver.lineage(cls)
        is_protocol = any(last_name(b) == "Protocol" for b in getattr(base.node, "bases", []))
        if base not in lineage and not is_protocol:
            return None
        for method in base.inner.values():
            found = self.resolver.class_member(lineage, method.name)
            if not found or (found == [method] and method.decorated("abstractmethod")):
                return method.name
            if is_protocol and isinstance(found[0], Scope) and arity(found[0]) < arity(method) < math.inf:
                return f"a {method.name} with enough parameters"
        return ""

    def implements(self) -> None:
        cls = self.unit if self.unit.is_class else self.unit.owner
        base = self.to and (self.to if self.to.is_class else self.to.owner)
        if cls is None:
            return
        for value in self.resolver.each(getattr(cls.node, "bases", []), cls.parent or cls):
            if isinstance(value, Broken) and value.name == self.wanted_name:
                broken = f"names {value.name}, which {value.why}"
                self.add(cls, None, "implements", self.wanted).broken = broken
            elif value == UNKNOWN:
                self.add(cls, None, "implements", self.wanted).doubt = "a base is made at run time"
            elif isinstance(value, Scope) and value is not base:
                self.add(cls, None, "implements", value.unit)
        if not base or not self.to or cls is base or (lacking := self.conforms(cls, base)) is None:
            return
        if self.to.is_class or self.unit.name == self.to.name or self.to.name in self.unit.names:
            use = self.add(self.unit, None, "implements", self.wanted)
            use.broken = lacking and f"does not implement {base.name}: it lacks {lacking}"
            for method in base.inner.values() if self.to.is_class else []:
                inherited = self.resolver.class_member(self.resolver.lineage(cls), method.name) == [method]
                if inherited and is_stub(method):
                    use.doubt = f"it inherits {method.name}, which raises NotImplementedError"
