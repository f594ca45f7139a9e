"""Reads modules, and finds what binds each name in each scope."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

Function = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
Definition = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
Comprehension = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
Exit = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def last_name(node: ast.AST | None) -> str:
    """Returns b for a.b, a.b() or a.b[c]."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Subscript):
        return last_name(node.value)
    return str(getattr(node, "attr", getattr(node, "id", "")))


def truth(test: ast.AST) -> bool | None:
    """Returns the value of a test that is the same on every run."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return None if truth(test.operand) is None else not truth(test.operand)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or) in map(truth, test.values):
        return isinstance(test.op, ast.Or)
    return bool(test.value) if isinstance(test, ast.Constant) else None


def branches(node: ast.If) -> list[list[ast.stmt]]:
    return [
        body for taken, body in [(True, node.body), (False, node.orelse)] if truth(node.test) in (None, taken)
    ]


def leaves(statement: ast.AST) -> bool:
    if isinstance(statement, ast.If):
        return all(any(map(leaves, body)) for body in branches(statement))
    return isinstance(statement, Exit)


def reachable(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        yield statement
        if leaves(statement):
            return


def children(node: ast.AST) -> Iterator[ast.AST]:
    """Yields the parts of a node that can run. Annotations do not."""
    skipped = {"annotation", "returns"}
    if isinstance(node, ast.If | ast.While | ast.IfExp) and truth(node.test) is not None:
        skipped.add("orelse" if truth(node.test) else "body")
    if isinstance(node, ast.BoolOp):
        for operand in node.values:
            yield operand
            if truth(operand) is isinstance(node.op, ast.Or):
                break
        return
    for name, value in ast.iter_fields(node):
        if name not in skipped:
            parts = reachable(value) if isinstance(value, list) else [value]
            yield from (part for part in parts if isinstance(part, ast.AST))


@dataclass
class Binding:
    """One place that gives a name a value."""

    how: str  # define, import, assign, iterate, parameter, catch or other
    node: ast.AST | None
    line: int
    certain: bool  # under no condition
    annotation: ast.expr | None = None
    module: str = ""  # of an import, with its leading dots
    member: str = ""  # of a from-import
    typing_only: bool = False  # or only in a script


@dataclass(eq=False)
class Scope:
    """A module, class or function."""

    node: ast.AST
    file: str
    parent: Scope | None = None
    names: dict[str, list[Binding]] = field(default_factory=dict)
    inner: dict[ast.AST, Scope] = field(default_factory=dict)
    outer_names: set[str] = field(default_factory=set)  # global or nonlocal

    def __post_init__(self) -> None:
        if isinstance(self.node, Function):
            self.bind_parameters(self.node.args)
        body = getattr(self.node, "body", [])
        for statement in reachable(body) if isinstance(body, list) else [body]:
            self.scan(statement, certain=True, typing_only=False)

    @property
    def name(self) -> str:
        return str(getattr(self.node, "name", "<lambda>"))

    @property
    def unit(self) -> str:
        if self.parent is None:
            return self.file
        return self.parent.unit + ("." if self.parent.parent else ":") + self.name

    @property
    def line(self) -> int:
        return int(getattr(self.node, "lineno", 1))

    @property
    def module(self) -> Scope:
        return self.parent.module if self.parent else self

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def owner(self) -> Scope | None:
        """The class of a method."""
        return self.parent if self.parent and self.parent.is_class else None

    def decorated(self, *names: str) -> bool:
        return any(last_name(d) in names for d in getattr(self.node, "decorator_list", []))

    def bind(self, name: str, binding: Binding) -> None:
        self.names.setdefault(name, []).append(binding)

    def bind_parameters(self, args: ast.arguments) -> None:
        positional = args.posonlyargs + args.args
        defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
        for arg, default in zip(positional + args.kwonlyargs, defaults + args.kw_defaults):
            self.bind(arg.arg, Binding("parameter", default, 0, True, arg.annotation))
        for rest in filter(None, [args.vararg, args.kwarg]):
            self.bind(rest.arg, Binding("parameter", None, 0, True))

    def bind_target(self, target: ast.AST, binding: Binding) -> None:
        """Binds a name, or what is put in it as name[] or name.attribute."""
        if isinstance(target, ast.Name):
            self.bind(target.id, binding)
        elif isinstance(target, ast.Attribute) and isinstance(target.value, ast.Name):
            self.bind(f"{target.value.id}.{target.attr}", binding)
        elif isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name):
            self.bind(f"{target.value.id}[]", binding)
        elif isinstance(target, ast.Subscript) and isinstance(target.value, ast.Attribute):
            self.bind(f"{ast.unparse(target.value)}[]", binding)
        elif isinstance(target, ast.Tuple | ast.List | ast.Starred):
            parts = [target.value] if isinstance(target, ast.Starred) else target.elts
            values = getattr(binding.node, "elts", []) if binding.how == "assign" else []
            for i, part in enumerate(parts):
                value = values[i] if len(values) == len(parts) else None
                how = "assign" if value else "other"
                self.bind_target(part, Binding(how, value, binding.line, binding.certain))

    def scan(self, node: ast.AST, certain: bool, typing_only: bool) -> None:
        line = getattr(node, "end_lineno", 0)
        if isinstance(node, (*Definition, ast.Lambda)):
            self.inner[node] = scope = Scope(node, self.file, self)
            if not scope.decorated("overload", "setter", "deleter"):
                self.bind(scope.name, Binding("define", node, line, certain))
            for decorator in getattr(node, "decorator_list", []):
                self.scan(decorator, certain, typing_only)
            return
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                binding = Binding("import", alias, line, certain, typing_only=typing_only)
                binding.module = alias.name
                if isinstance(node, ast.ImportFrom):
                    binding.module = "." * node.level + (node.module or "")
                    binding.member = alias.name
                else:
                    binding.certain = certain and "." not in alias.name  # a.b and a.c add up
                self.bind(alias.asname or alias.name.partition(".")[0], binding)
        elif isinstance(node, ast.Assign):
            for target in node.targets:
                self.bind_target(target, Binding("assign", node.value, line, certain))
        elif isinstance(node, ast.AnnAssign | ast.NamedExpr):
            annotation = getattr(node, "annotation", None)
            self.bind_target(node.target, Binding("assign", node.value, line, certain, annotation))
        elif isinstance(node, ast.For | ast.AsyncFor | ast.comprehension):
            self.bind_target(node.target, Binding("iterate", node.iter, 0, False))
        elif isinstance(node, ast.withitem) and node.optional_vars:
            self.bind_target(node.optional_vars, Binding("assign", node.context_expr, 0, False))
        elif isinstance(node, ast.ExceptHandler) and node.name:
            self.bind(node.name, Binding("other", None, node.lineno, False, node.type))
        elif isinstance(node, ast.MatchAs | ast.MatchStar) and node.name:
            self.bind(node.name, Binding("other", None, line, False))
        elif isinstance(node, ast.Global | ast.Nonlocal):
            self.outer_names.update(node.names)
        guarded = isinstance(node, ast.If) and (
            last_name(node.test) == "TYPE_CHECKING" or ast.unparse(node.test) == "__name__ == '__main__'"
        )
        for child in children(node):
            inside = guarded and child in getattr(node, "body", [])
            self.scan(child, certain and isinstance(node, ast.With), typing_only or inside)


class Repository:
    """Loads modules as they are needed, with the working folder as the root."""

    def __init__(self, files: list[str]) -> None:
        self.modules: dict[str, Scope | None] = {}
        self.errors: dict[str, tuple[int, str]] = {}
        self.roots = list(dict.fromkeys(["", "src", *map(self.root_of, files)]))

    @staticmethod
    def root_of(file: str) -> str:
        folder = os.path.dirname(file)
        while folder and os.path.exists(os.path.join(folder, "__init__.py")):
            folder = os.path.dirname(folder)
        return folder

    def load(self, file: str) -> Scope | None:
        if file not in self.modules:
            self.modules[file] = None
            try:
                with open(file, "rb") as f:
                    self.modules[file] = Scope(ast.parse(f.read(), file), file)
            except (SyntaxError, ValueError, RecursionError) as e:
                self.errors[file] = getattr(e, "lineno", None) or 1, getattr(e, "msg", str(e))
            except OSError:
                pass
        return self.modules[file]

    def locate(self, name: str, importer: str) -> str | None:
        """Returns the path of a module without its ending, if it is in the repository."""
        level = len(name) - len(name.lstrip("."))
        roots = [*self.roots, self.root_of(importer)]
        if level:
            roots = [os.path.join(importer, *[".."] * level)]
        for root in roots:
            path = os.path.normpath(os.path.join(root, *name[level:].split(".")))
            if self.exists(path):
                return path
        return None

    def is_imported(self, path: str, scope: Scope) -> bool:
        """Reports whether a module has been imported, by any route, when a scope runs."""
        waiting, seen = [scope], {scope}
        while waiting:
            at = waiting.pop()
            found = [at.parent]
            for binding in (b for bs in at.names.values() for b in bs if b.how == "import"):
                module = self.locate(binding.module, at.file)
                if module is None or binding.typing_only:
                    continue
                module = os.path.normpath(os.path.join(module, binding.member))
                while module:
                    if module == path:
                        return True
                    found.append(self.load(self.file_of(module)))
                    module = os.path.dirname(module)
            fresh = {s for s in found if s} - seen
            seen |= fresh
            waiting += fresh
        return False

    @staticmethod
    def exists(path: str) -> bool:
        return not path.startswith("..") and (os.path.isdir(path) or os.path.isfile(path + ".py"))

    @staticmethod
    def file_of(path: str) -> str:
        init = os.path.normpath(os.path.join(path, "__init__.py"))
        return path + ".py" if os.path.isfile(path + ".py") and not os.path.isfile(init) else init
