"""Works out what an expression may stand for, without running anything."""

from __future__ import annotations

import ast
import builtins
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mentions import modules_with, within
from scopes import Binding, Comprehension, Repository, Scope, children, last_name


@dataclass(frozen=True)
class Instance:
    of: Scope
    exact: bool  # or else it may be of a subclass


@dataclass(frozen=True)
class Module:
    path: str


@dataclass(frozen=True)
class Collection:
    items: tuple[Value, ...]


@dataclass(frozen=True)
class Broken:
    """A name that fails when it is used."""

    name: str
    why: str


@dataclass(frozen=True)
class Opaque:
    foreign: bool  # known not to be the repository's


# A Scope stands for the function or class itself.
Value = Scope | Instance | Module | Collection | Broken | Opaque
Values = list[Value]
UNKNOWN, FOREIGN = Opaque(False), Opaque(True)

COLLECTIONS = {"list", "set", "frozenset", "tuple", "dict", "sequence", "iterable", "iterator"}
COLLECTIONS |= {"mapping", "mutablemapping", "collection", "deque", "defaultdict", "generator"}
WRAPPERS = {"Optional", "Union", "ClassVar", "Final", "Awaitable"}
DYNAMIC = {"getattr", "globals", "locals", "vars", "eval", "import_module", "__import__"}


def union(groups: Iterable[Values]) -> Values:
    return list(dict.fromkeys(value for group in groups for value in group))


def items_of(values: Values) -> Values:
    return union(list(v.items) if isinstance(v, Collection) else [UNKNOWN] for v in values)


def own_nodes(node: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """Yields what runs in a scope itself, without the bodies of inner ones."""
    for child in children(node):
        yield child
        if child not in scope.inner:
            yield from own_nodes(child, scope)


class Resolver:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.known: dict[tuple[object, ...], Values] = {}

    def evaluate(self, node: ast.AST | None, scope: Scope) -> Values:
        key = (node, scope)
        if key not in self.known:
            self.known[key] = []  # ends a cycle
            self.known[key] = self.compute(node, scope)
        return self.known[key]

    def each(self, nodes: Iterable[ast.AST | None], scope: Scope) -> Values:
        return union(self.evaluate(node, scope) for node in nodes)

    def compute(self, node: ast.AST | None, scope: Scope) -> Values:
        match node:
            case ast.Name():
                return self.lookup(node.id, scope, node.lineno)
            case ast.Attribute():
                values = union(self.attribute(v, node.attr) for v in self.evaluate(node.value, scope))
                return [self.if_imported(value, node.attr, scope) for value in values]
            case ast.Call():
                return self.result(node, scope)
            case ast.Subscript():  # a class takes type arguments
                values = self.evaluate(node.value, scope)
                return union([v] if isinstance(v, Scope) else items_of([v]) for v in values)
            case ast.Await() | ast.NamedExpr():
                return self.evaluate(node.value, scope)
            case ast.IfExp():
                return self.each([node.body, node.orelse], scope)
            case ast.BoolOp():
                return self.each(node.values, scope)
            case ast.Dict():
                return [Collection(tuple(self.each(node.values, scope)))]
            case ast.List() | ast.Tuple() | ast.Set():
                return [Collection(tuple(self.each(node.elts, scope)))]
            case ast.Lambda() if node in scope.inner:
                return [scope.inner[node]]
            case ast.Constant() | ast.JoinedStr():
                return [] if getattr(node, "value", "") is None else [FOREIGN]
        if isinstance(node, Comprehension):
            item = node.value if isinstance(node, ast.DictComp) else node.elt
            return [Collection(tuple(self.evaluate(item, scope)))]
        return [UNKNOWN]

    def if_imported(self, value: Value, name: str, scope: Scope) -> Value:
        """A package has a module as an attribute only once something imports that."""
        if isinstance(value, Module) and not self.repository.is_imported(value.path, scope):
            return Broken(name, "is a module that is not imported")
        return value

    def lookup(self, name: str, start: Scope, line: int | None, typing: bool = False) -> Values:
        """Resolves a name that is used on a line; None means after the scope has run."""
        scope: Scope | None = start
        while scope:
            if scope is start or not scope.is_class:
                values = self.member(scope, name, line if scope is start else None, typing)
                if values is not None and name not in scope.outer_names:
                    return values
            scope = scope.parent
        if hasattr(builtins, name):
            return [FOREIGN]
        return [Broken(name, "is not imported or defined there")]

    def member(self, scope: Scope, name: str, line: int | None, typing: bool) -> Values | None:
        bindings = scope.names.get(name, [])
        if not bindings:
            return self.starred(scope, name)
        if any(star.certain and star.line > bindings[-1].line for star in scope.names.get("*", [])):
            if (shadow := self.starred(scope, name)) and shadow != [FOREIGN]:
                return shadow
        if line is not None:
            bindings = [b for b in bindings if b.line < line or not b.certain] or bindings
        last = max((i for i, b in enumerate(bindings) if b.certain), default=0)
        usable = [b for b in bindings[last:] if typing or not b.typing_only]
        if not usable:
            return [Broken(name, "is imported only for type checking, or only in a script")]
        values = union(self.bound(b, name, scope) for b in usable)
        if added := [b.node for b in scope.names.get(name + "[]", [])]:
            values.append(Collection(tuple(self.each(added, scope))))
        return values

    def starred(self, scope: Scope, name: str) -> Values | None:
        key = (scope, "*", name)
        if key in self.known:
            return self.known[key] or None
        self.known[key] = []
        for star in reversed(scope.names.get("*", [])):
            path = self.repository.locate(star.module, scope.file)
            module = self.repository.load(self.repository.file_of(path)) if path else None
            if module is None:
                self.known[key] = [FOREIGN if path is None else UNKNOWN]
                continue
            lists = [b.node for b in module.names.get("__all__", [])]
            listed = [getattr(e, "value", "") for n in lists for e in getattr(n, "elts", [])]
            exported = name in listed if listed else not name.startswith("_")
            if exported and (values := self.member(module, name, None, False)):
                self.known[key] = values
                break
        return self.known[key] or None

    def bound(self, binding: Binding, name: str, scope: Scope) -> Values:
        if binding.how == "define" and binding.node:
            return [scope.inner[binding.node]]
        if binding.how == "import":
            return self.imported(binding, scope)
        if binding.how == "iterate":
            return items_of(self.evaluate(binding.node, scope))
        if binding.how == "parameter":
            outer = scope.parent or scope
            first = name == next(iter(scope.names)) and not scope.decorated("staticmethod")
            if scope.owner and first:
                is_cls = scope.decorated("classmethod") or scope.name == "__new__"
                return [scope.owner] if is_cls else [Instance(scope.owner, False)]
            default = self.evaluate(binding.node, outer) if binding.node else []
            return union([self.annotated(binding.annotation, outer), default])
        values = self.evaluate(binding.node, scope)
        return self.refine(values, binding.annotation, scope)

    def refine(self, values: Values, annotation: ast.expr | None, scope: Scope) -> Values:
        """Falls back on an annotation where the values are not all known."""
        vague = not values or any(isinstance(v, Opaque) or v == Collection(()) for v in values)
        if annotation is None:
            return values
        if not vague:  # a call through the declared class counts, and leads to no other subclass
            held = [v.of for v in values if isinstance(v, Instance)]
            declared = [v.of for v in self.annotated(annotation, scope) if isinstance(v, Instance)]
            bases: Values = [
                Instance(d, True) for d in declared if any(d in self.lineage(c)[1:] for c in held)
            ]
            return union([values, bases])
        known: Values = [v for v in values if not isinstance(v, Opaque)]
        return union([known, self.annotated(annotation, scope)])

    def imported(self, binding: Binding, scope: Scope) -> Values:
        key = (id(binding),)
        if key not in self.known:
            self.known[key] = []
            name = binding.module
            if not binding.member and not getattr(binding.node, "asname", None):
                name = name.partition(".")[0]
            path = self.repository.locate(name, scope.file)
            if path is None and name.startswith("."):
                self.known[key] = [Broken(binding.member, f"comes from the missing module {name}")]
            elif path is None:
                self.known[key] = [FOREIGN]
            elif binding.member:
                self.known[key] = self.attribute(Module(path), binding.member)
            else:
                self.known[key] = [Module(path)]
        return self.known[key]

    def annotated(self, node: ast.AST | None, scope: Scope) -> Values:
        """Returns the values that an annotation describes."""
        match node:
            case ast.Constant(value=str(text)):
                try:
                    return self.annotated(ast.parse(text, mode="eval").body, scope)
                except SyntaxError:
                    return [UNKNOWN]
            case ast.Constant():
                return []
            case ast.BinOp():
                return union(self.annotated(side, scope) for side in (node.left, node.right))
            case ast.Subscript():
                args, name = getattr(node.slice, "elts", [node.slice]), last_name(node.value)
                if name in WRAPPERS or name == "Annotated":
                    args = args[:1] if name == "Annotated" else args
                    return union(self.annotated(arg, scope) for arg in args)
                inner = self.annotated(args[-1 if "ict" in name or "Map" in name else 0], scope)
                if name.lower() in COLLECTIONS:
                    return [Collection(tuple(inner))]
                return self.annotated(node.value, scope)
            case ast.Name() | ast.Attribute():
                if last_name(node) in ("Any", "object", "Callable", "type", "dict", "list"):
                    return [UNKNOWN]
                if last_name(node) == "Self" and (cls := scope if scope.is_class else scope.owner):
                    return [Instance(cls, False)]
                return [self.instance(v) for v in self.type_named(node, scope)]
        return [UNKNOWN]

    def type_named(self, node: ast.AST, scope: Scope) -> Values:
        if isinstance(node, ast.Attribute):
            return union(self.attribute(v, node.attr) for v in self.type_named(node.value, scope))
        return self.lookup(last_name(node), scope, None, typing=True)

    @staticmethod
    def instance(value: Value) -> Value:
        if isinstance(value, Scope) and value.is_class:
            return Instance(value, False)
        return FOREIGN if value == FOREIGN else UNKNOWN

    def lineage(self, cls: Scope) -> list[Scope]:
        """Returns a class and its ancestors in the repository, each before its own bases."""
        key = (cls, "lineage")
        if key not in self.known:
            self.known[key] = []
            order = [cls]
            for base in self.each(getattr(cls.node, "bases", []), cls.parent or cls):
                order += self.lineage(base) if isinstance(base, Scope) else []
            self.known[key] = list(reversed(dict.fromkeys(reversed(order))))
        return [c for c in self.known[key] if isinstance(c, Scope)]

    def class_member(self, classes: list[Scope], name: str) -> Values:
        for cls in classes:
            if name in cls.names:
                return self.member(cls, name, None, False) or []
        return []

    def attribute(self, value: Value, name: str) -> Values:
        if isinstance(value, Module):
            file, inner = self.repository.file_of(value.path), os.path.join(value.path, name)
            module = self.repository.load(file)
            if module and (values := self.member(module, name, None, False)):
                return values
            if self.repository.exists(inner):
                return [Module(os.path.normpath(inner))]
            if file in self.repository.errors or (module and "__getattr__" in module.names):
                return [UNKNOWN]
            return [Broken(name, f"is not defined in {file}")]
        if isinstance(value, Scope) and value.is_class:
            return self.class_member(self.lineage(value), name) or [UNKNOWN]
        if isinstance(value, Instance):
            return self.instance_attribute(value.of, name)
        if isinstance(value, Broken):
            return [Broken(name, f"is reached through {value.name}, which {value.why}")]
        return [FOREIGN if value == FOREIGN or isinstance(value, Collection) else UNKNOWN]

    def instance_attribute(self, cls: Scope, name: str) -> Values:
        groups = []
        for v in self.class_member(self.lineage(cls), name):
            is_property = isinstance(v, Scope) and v.decorated("property", "cached_property")
            groups.append(self.returned(v) if isinstance(v, Scope) and is_property else [v])
        for method in (m for c in self.lineage(cls) for m in c.inner.values()):
            for binding in method.names.get(f"{next(iter(method.names), '')}.{name}", []):
                groups.append(self.bound(binding, name, method))
            for binding in method.names.get(f"{next(iter(method.names), '')}.{name}[]", []):
                groups.append([Collection(tuple(self.registered(binding.node, method)))])
        return union(groups) or [UNKNOWN]

    def registered(self, item: ast.AST | None, method: Scope) -> Values:
        """Returns what a method puts in a table. For a parameter, that is what its callers give."""
        groups, names = [self.evaluate(item, method)], list(method.names)[1:]
        key = (item, "registered")
        if isinstance(item, ast.Name) and item.id in names and method.owner and key not in self.known:
            self.known[key] = []
            for module in modules_with(self.repository, method.owner.name, method.name):
                for scope in within(module):
                    for call in own_nodes(scope.node, scope):
                        if isinstance(call, ast.Call) and last_name(call) == method.name:
                            if method in self.callees(call, scope):
                                given = call.args[names.index(item.id) :][:1]
                                given += [k.value for k in call.keywords if k.arg == item.id]
                                self.known[key] += self.each(given, scope)
        return union([*groups, self.known.get(key, [])])

    def callees(self, call: ast.Call, scope: Scope) -> Values:
        func = call.func
        if isinstance(func, ast.Attribute) and isinstance(func.value, ast.Call):
            if last_name(func.value) == "super" and scope.owner:
                return self.class_member(self.lineage(scope.owner)[1:], func.attr) or [FOREIGN]
        return self.evaluate(func, scope)

    def result(self, call: ast.Call, scope: Scope) -> Values:
        name, callees = last_name(call), self.callees(call, scope)
        if callees == [FOREIGN]:
            if name == "getattr" and len(call.args) > 1 and (methods := self.prefixed(call, scope)):
                return union([methods, self.each(call.args[2:], scope)])
            if name in ("partial", "sorted", "reversed", "list", "tuple", "cast") and call.args:
                return self.evaluate(call.args[-1 if name == "cast" else 0], scope)
            if isinstance(call.func, ast.Attribute):
                tables = self.evaluate(call.func.value, scope)
                if name in ("get", "pop") and tables != [FOREIGN]:
                    return union([items_of(tables), self.each(call.args[1:], scope)])
                if name == "values":
                    return tables
            return [UNKNOWN if call.args or name in DYNAMIC else FOREIGN]
        return union(self.returned(v) if isinstance(v, Scope) else [UNKNOWN] for v in callees)

    def prefixed(self, call: ast.Call, scope: Scope) -> Values:
        """Returns the methods that getattr(x, f"visit_{kind}") chooses from."""
        name = call.args[1]
        start = name.values[0] if isinstance(name, ast.JoinedStr) else getattr(name, "left", None)
        if not isinstance(start, ast.Constant) or not isinstance(start.value, str):
            return []
        objects = [v for v in self.evaluate(call.args[0], scope) if isinstance(v, Instance)]
        methods = [m for v in objects for cls in self.lineage(v.of) for m in cls.inner.values()]
        return [m for m in methods if m.name.startswith(start.value)]

    def returned(self, callee: Scope) -> Values:
        if callee.is_class:
            return [Instance(callee, True)]
        if isinstance(callee.node, ast.Lambda):
            return self.evaluate(callee.node.body, callee)
        returns = [n.value for n in own_nodes(callee.node, callee) if isinstance(n, ast.Return)]
        annotation = getattr(callee.node, "returns", None)
        values = self.each(filter(None, returns), callee)
        return self.refine(values, annotation, callee.parent or callee) or [UNKNOWN]
