"""Lists what one unit does with the others."""

from __future__ import annotations

import ast
import math
from dataclasses import dataclass, field

from binding import bind
from flow import NO, Flow, grade
from mentions import is_taken, modules_with, within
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
    into: dict[str, int] = field(default_factory=dict)
    on: list[str] = field(default_factory=list)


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
        self.flow, self.result = Flow(resolver, data), Flow(resolver, "")
        parts = list(unit.inner.values()) if unit.is_class else [unit]
        for scope in parts:
            self.flow.follow(scope)
        self.enter(unit)
        for scope in parts:
            self.result.follow(scope)
        self.imports()
        self.implements()

    def add(self, scope: Scope, node: ast.AST | None, kind: str, target: str) -> Use:
        level = self.flow.into.get(node, NO) if node else NO
        use = Use(scope.file, getattr(node, "lineno", scope.line), kind, target, grade(level))
        if node:
            use.on = self.flow.grounds.get(node, [])
            if target == self.wanted or target.startswith(self.wanted + "."):
                self.result.sources.add(node)
            func = getattr(node, "func", None)
            if (
                isinstance(func, ast.Attribute)
                and self.to
                and self.to.owner
                and self.flow.levels.get(func.value)
            ):
                use.on = ["type"]  # the receiver's class chooses the method
        self.uses.append(use)
        return use

    def add_call(self, scope: Scope, node: ast.AST, kind: str, target: str, callee: Scope) -> Use:
        """Adds a use, with what its arguments come to where the call shows that."""
        use, func = self.add(scope, node, kind, target), getattr(node, "func", None)
        if not isinstance(node, ast.Call) or not self.is_named(func, callee, scope):
            return use
        if callee.is_class:
            simple = len(getattr(callee.node, "bases", [])) < 2 and not getattr(
                callee.node, "decorator_list", []
            )
            inits = self.resolver.class_member(
                self.resolver.lineage(callee) if simple else [callee], "__init__"
            )
            if len(inits) != 1 or not isinstance(inits[0], Scope) or getattr(callee.node, "keywords", []):
                return use
            callee, bound = inits[0], True
        else:
            holders = self.resolver.evaluate(func.value, scope) if isinstance(func, ast.Attribute) else []
            if not callee.owner and not all(isinstance(v, Module) for v in holders):
                return use  # a function that is kept in an attribute may be bound or not
            on_class = any(isinstance(v, Scope) for v in holders) and not callee.decorated("classmethod")
            bound = bool(callee.owner and holders) and not on_class and not callee.decorated("staticmethod")
        into, use.broken = bind(node, callee, bound, self.flow.levels)
        use.into = {name: grade(level) for name, level in into.items()}
        return use

    @staticmethod
    def is_named(func: ast.AST | None, callee: Scope, scope: Scope) -> bool:
        """Reports whether a call names its callee itself, and no variable that may hold a partial."""
        aliases = (b for s in (scope, scope.module) for b in s.names.get(last_name(func), []))
        return isinstance(func, ast.Name | ast.Attribute) and (
            last_name(func) == callee.name or any(b.member == callee.name for b in aliases)
        )

    def is_wanted_variable(self, node: ast.AST, scope: Scope) -> bool:
        file, _, name = self.wanted.partition(":")
        module = self.resolver.repository.load(file)
        if self.to or not module or last_name(node) != self.wanted_name:
            return False
        holder = next((s for s in within(module) if f"{s.unit}.{self.wanted_name}" == self.wanted), module)
        if holder is module and self.wanted_name != name or self.wanted_name not in holder.names:
            return False
        if isinstance(node, ast.Attribute):
            values = self.resolver.evaluate(node.value, scope)
            classes = [c for v in values if isinstance(c := getattr(v, "of", v), Scope)]
            if holder is not module:
                return any(holder in self.resolver.lineage(c) for c in classes)
            if not any(isinstance(v, Module) for v in values):
                return False
        elif isinstance(node, ast.Name) and holder is module:
            at = scope
            while at.parent and (node.id not in at.names or node.id in at.outer_names):
                at = at.parent
            imports = [b for b in at.names.get(node.id, []) if b.how == "import"]
            if at is not module and not any(
                self.resolver.repository.locate(b.module, at.file) for b in imports
            ):
                return False
        else:
            return False
        return self.resolver.evaluate(node, scope) == self.resolver.member(module, name, None, False)

    def is_made(self, cls: Scope, depth: int = 3) -> bool:
        """Reports whether anything constructs or registers a class, or one that inherits from it."""
        repository, lineage = self.resolver.repository, self.resolver.lineage
        if is_taken(repository, cls, called=True) or any(
            "__init_subclass__" in c.names for c in lineage(cls)[1:]
        ):
            return True
        others = (s for module in modules_with(repository, cls.name) for s in within(module) if s.is_class)
        return depth > 0 and any(cls in lineage(s)[1:] and self.is_made(s, depth - 1) for s in others)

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
            if self.is_wanted_variable(node, scope):
                self.add(scope, node, "refers", self.wanted)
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
        for part in func, getattr(func, "value", func):
            if self.is_wanted_variable(part, scope):
                self.add(scope, node, "calls", self.wanted)
        if not isinstance(func, ast.Attribute) or to is None:
            return
        for value in self.resolver.evaluate(func.value, scope):
            owner = to if to.is_class else to.owner
            if not isinstance(value, Instance) or value.exact or not owner:
                continue
            overrides = func.attr in to.names if to.is_class else func.attr == to.name
            if overrides and self.conforms(owner, value.of) == "":
                use = (
                    self.add(scope, node, "calls", self.wanted)
                    if to.is_class
                    else self.add_call(scope, node, "calls", self.wanted, to)
                )
                if owner is not value.of and not self.is_made(owner):
                    use.doubt = f"nothing in the repository constructs or registers {owner.name}"
            elif to.is_class and self.is_set_by_subclass(value.of, func.attr, to):
                self.add(scope, node, "constructs", self.wanted)

    def is_set_by_subclass(self, base: Scope, attribute: str, value: Scope) -> bool:
        return any(
            cls.is_class
            and attribute in cls.names
            and base in self.resolver.lineage(cls)
            and value in self.resolver.class_member([cls], attribute)
            for module in modules_with(self.resolver.repository, value.name, attribute)
            for cls in within(module)
        )

    def called(self, value: Value, node: ast.AST, scope: Scope) -> None:
        if isinstance(value, Instance):
            for method in self.resolver.instance_attribute(value.of, "__call__"):
                self.called(method if isinstance(method, Scope) else UNKNOWN, node, scope)
        elif isinstance(value, Scope) and self.is_closure(value):
            self.enter(value)
        elif isinstance(value, Scope):
            if value.is_class:
                self.add_call(scope, node, "constructs", value.unit, value)
                for init in self.resolver.class_member(self.resolver.lineage(value), "__init__"):
                    if isinstance(init, Scope) and init is self.to:
                        self.add_call(scope, node, "calls", init.unit, value)
            elif value.owner and value.owner is self.to and value.decorated("classmethod"):
                if any(getattr(v, "of", None) is self.to for v in self.resolver.returned(value)):
                    self.add(scope, node, "constructs", self.wanted)
            self.add_call(scope, node, "calls", value.unit, value)
            to = self.to
            if to and to is not value and to.name == value.name and value.owner:
                if to.owner in self.resolver.lineage(value.owner) and (
                    is_stub(to) or to.decorated("abstractmethod")
                ):
                    self.add(scope, node, "calls", self.wanted)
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
        if self.to and not isinstance(func, ast.Attribute) and last_name(func) != self.wanted_name:
            by_name = any(
                isinstance(n, ast.Call) and last_name(n) in DYNAMIC for n in ast.walk(self.unit.node)
            )
            if not by_name and not is_taken(self.resolver.repository, self.to):
                return  # a callback cannot be a function that nothing hands on
        for kind in ["calls", "constructs"] if self.to and self.to.is_class else ["calls"]:
            doubt = f"it calls {ast.unparse(func):.60}, which is only known at run time"
            doubt = "no call of it is seen, but " + doubt
            if self.to and self.to.owner and isinstance(func, ast.Attribute):
                self.add_call(scope, node, kind, self.wanted, self.to).doubt = doubt
            else:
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
