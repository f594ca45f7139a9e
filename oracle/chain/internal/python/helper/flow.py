"""Follows one variable through a function, statement by statement."""

from __future__ import annotations

import ast
import re

from scopes import Comprehension, Exit, Function, Scope, branches, children, last_name, reachable
from values import Resolver

# How a value depends on the variable. HELD is an object that has it in some attribute.
NO, MAYBE, HELD, YES = range(4)
DEEPEST = 4  # calls through which a value is followed to a result
FILLERS = {"append", "add", "extend", "insert", "update", "setdefault", "write", "put"}
SERIALISER = re.compile(r"(?i)dump|seriali[sz]e|marshal|encode|json|to_(proto|dict|bytes|string)")
SETTER = re.compile(r"setattr|_?(set|add|put|save|store|register)(_\w+)?")
TYPE_TESTS = {"isinstance", "issubclass", "type", "__class__"}

State = dict[str, int]  # by path, such as order.region


def path_of(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute) and path_of(node.value):
        return f"{path_of(node.value)}.{node.attr}"
    if isinstance(node, ast.Subscript):
        return key_path(node.value, node.slice)
    return node.id if isinstance(node, ast.Name) else ""


def key_path(table: ast.AST, key: ast.AST | None) -> str:
    """Treats table["key"] as an attribute."""
    if isinstance(key, ast.Constant) and isinstance(key.value, str) and path_of(table):
        return f"{path_of(table)}.[{key.value.encode(errors='replace').hex()}]"
    return ""


def merge(*states: State | None) -> State | None:
    """Joins the branches that go on. None is one that has left."""
    going = [s for s in states if s is not None]
    if not going:
        return None
    return {key: max(read(s, key) for s in going) for state in going for key in state}


def read(state: State, path: str) -> int:
    inner = [min(HELD, level) for key, level in state.items() if key.startswith(path + ".")]
    if path in state:
        return max([state[path], *inner])
    outer = path
    while "." in outer and outer not in state:
        outer = outer.rpartition(".")[0]
    return max([part_of(state.get(outer, NO)), *inner])


def part_of(level: int) -> int:
    return MAYBE if level == HELD else level


def grade(level: int) -> int:
    """Returns a level as the chain checks have it: no, maybe or yes."""
    return 2 if level >= HELD else int(level == MAYBE)


def tests_type(node: ast.AST) -> bool:
    return isinstance(node, ast.Call | ast.Attribute) and last_name(node) in TYPE_TESTS


class Flow:
    """Follows the variable data, or else the results of the calls in sources."""

    def __init__(self, resolver: Resolver, data: str, depth: int = 0) -> None:
        self.sources: set[ast.AST] = set()
        self.levels: dict[ast.AST, int] = {}  # by expression
        self.stored = self.serialised = NO
        # What the nearest test of the variable looks at: at this point, and by expression.
        self.ground: list[str] = []
        self.grounds: dict[ast.AST, list[str]] = {}
        self.of_type: set[str] = set()  # the variables that hold its type, or a test of that
        self.resolver, self.data, self.depth = resolver, data, depth
        self.into: dict[ast.AST, int] = {}  # by call or attribute
        self.assigned: list[str] = []  # every path so far, in order
        self.returned, self.steers, self.control = NO, False, NO
        self.is_local = False

    def follow(self, scope: Scope) -> None:
        """Follows self.data. A parameter is the value that came in, not its name."""
        bindings = scope.names.get(self.data.partition(".")[0], [])
        self.is_local = bool(bindings) and bindings[0].how != "parameter"
        self.run(scope, {} if self.is_local else {self.data: YES})

    def run(self, scope: Scope, state: State) -> None:
        body = getattr(scope.node, "body", [])
        if isinstance(body, list):
            self.block(body, scope, state)
        else:
            self.returned = max(self.returned, self.level(body, scope, state))

    def block(self, body: list[ast.stmt], scope: Scope, state: State | None) -> State | None:
        state = None if state is None else dict(state)
        for statement in reachable(body):
            if state is not None:
                state = self.statement(statement, scope, state)
        return state

    def decide(self, test: ast.AST, scope: Scope, state: State) -> int:
        level = self.level(test, scope, state)
        self.steers |= level > MAYBE
        self.ground = sorted(self.looks_at(test, scope)) or self.ground
        return min(level, MAYBE)

    def looks_at(self, test: ast.AST, scope: Scope) -> set[str]:
        if not any(self.levels.get(node) for node in ast.walk(test)):
            return set()
        if tests_type(test) or path_of(test) in self.of_type:
            return {"type"}
        if isinstance(test, ast.Name):
            return {"value"}
        found = {ground for child in children(test) for ground in self.looks_at(child, scope)}
        for callee in self.resolver.callees(test, scope) if isinstance(test, ast.Call) else []:
            if isinstance(callee, Scope) and any(map(tests_type, ast.walk(callee.node))):
                found.add("type")
        return found

    def outlives(self, target: ast.AST, scope: Scope) -> bool:
        """Reports whether what is put in an object is still there after the call."""
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        fresh = (ast.List, ast.Dict, ast.Set, *Comprehension)
        bindings = scope.names.get(last_name(target), [])
        return not bindings or not all(b.how == "assign" and isinstance(b.node, fresh) for b in bindings)

    def fates(self) -> dict[str, int]:
        levels = {"returned": self.returned, "stored": self.stored, "serialised": self.serialised}
        return {fate: grade(level) for fate, level in levels.items()}

    def statement(self, node: ast.stmt, scope: Scope, state: State) -> State | None:
        match node:
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() if node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self.assign_from(target, node, scope, state)
            case ast.If() | ast.Match():
                test = node.test if isinstance(node, ast.If) else node.subject
                outer, first, before = self.control, len(self.assigned), self.ground
                self.control = max(outer, self.decide(test, scope, state))
                bodies = branches(node) if isinstance(node, ast.If) else self.cases(node, scope, state)
                ground, ends = self.ground, []
                for i, body in enumerate(bodies):
                    cases = getattr(node, "cases", [])[i : i + 1]
                    by_class = any(isinstance(n, ast.MatchClass) for c in cases for n in ast.walk(c.pattern))
                    self.ground = ["type"] if by_class and self.levels.get(test) else ground
                    ends.append(self.block(body, scope, state))
                after = merge(*ends)
                # A test also chooses what follows it, if one of its branches leaves.
                self.ground = ground if None in ends else before
                for path in self.assigned[first:]:
                    if after is not None:
                        after[path] = max(read(after, path), self.control)
                self.control = outer
                return after
            case ast.For() | ast.AsyncFor() | ast.While():
                for _ in range(2):  # the second pass carries values round the loop
                    if isinstance(node, ast.While):
                        self.decide(node.test, scope, state)
                    else:
                        self.assign(node.target, self.level(node.iter, scope, state), state)
                    state = merge(state, self.block(node.body, scope, state)) or {}
                return merge(state, self.block(node.orelse, scope, state))
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    self.assign(item.optional_vars, self.level(item.context_expr, scope, state), state)
                return self.block(node.body, scope, state)
            case ast.Try():
                tried = self.block(node.body, scope, state)
                caught = [self.block(h.body, scope, merge(state, tried)) for h in node.handlers]
                after = merge(self.block(node.orelse, scope, tried), *caught)
                final = self.block(node.finalbody, scope, state if after is None else after)
                return None if after is None else final
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                state[node.name] = self.inner(node, scope, state)
            case ast.Delete():
                state.update(dict.fromkeys(filter(None, map(path_of, node.targets)), NO))
            case _:
                level = self.level(node, scope, state)
                if isinstance(node, ast.Return):
                    self.returned = max(self.returned, level, self.control)
                if isinstance(node, Exit) and not isinstance(node, ast.Break | ast.Continue):
                    return None
        return state

    def cases(self, node: ast.Match, scope: Scope, state: State) -> list[list[ast.stmt]]:
        """Gives the subject to the names that patterns capture, and returns the branches."""
        level = self.level(node.subject, scope, state)
        for part in (part for case in node.cases for part in ast.walk(case.pattern)):
            if isinstance(part, ast.MatchAs | ast.MatchStar) and part.name:
                state[part.name] = level
        return [*(case.body for case in node.cases), []]

    def assign_from(self, target: ast.AST, node: ast.stmt, scope: Scope, state: State) -> None:
        value: ast.AST = getattr(node, "value", node)
        targets, values = getattr(target, "elts", []), getattr(value, "elts", [])
        pairs = zip(targets, values) if targets and len(targets) == len(values) else [(target, value)]
        for part, source, level in [(t, v, self.level(v, scope, state)) for t, v in pairs]:
            if isinstance(node, ast.AugAssign):
                level = max(level, self.level(part, scope, state))
            if isinstance(part, ast.Name) and self.looks_at(source, scope) == {"type"}:
                self.of_type.add(part.id)
            kept = isinstance(part, ast.Attribute | ast.Subscript) and self.outlives(part, scope)
            if kept or path_of(part) in scope.outer_names:
                self.stored = max(self.stored, level)
            fixed = isinstance(source, ast.Constant) and isinstance(node, ast.Assign)
            entries = self.entries(part, source, scope, state) if isinstance(node, ast.Assign) else {}
            self.assign(part, NO if entries else level, state, fixed and not self.control)
            state.update(entries)

    def entries(self, target: ast.AST, value: ast.AST, scope: Scope, state: State) -> State:
        """Returns the parts of a dictionary whose keys are all spelt out."""
        if not isinstance(value, ast.Dict) or path_of(target) == self.data:
            return {}
        parts = {key_path(target, k): self.level(v, scope, state) for k, v in zip(value.keys, value.values)}
        return {} if "" in parts else parts

    def assign(self, target: ast.AST | None, level: int, state: State, fixed: bool = False) -> None:
        if target is None:
            return
        if path := path_of(target):
            for key in [key for key in state if key.startswith(path + ".")]:
                del state[key]
            state[path] = level
            self.assigned.append(path)
            if self.is_local and not fixed and (self.data + ".").startswith(path + "."):
                state[self.data] = YES
        elif isinstance(target, ast.Subscript):
            self.fill(target.value, level, state)
        else:
            for part in children(target):
                self.assign(part, level, state)

    @staticmethod
    def fill(container: ast.AST, level: int, state: State) -> None:
        if path := path_of(container):
            for key in [path, *(key for key in state if key.startswith(path + ".["))]:
                state[key] = max(state.get(key, read(state, key)), level)

    def inner(self, node: ast.AST, scope: Scope, state: State) -> int:
        """Follows a closure where it is defined, and returns what it may give."""
        if node not in scope.inner:
            return NO
        closure, outer, is_local = scope.inner[node], self.returned, self.is_local
        hidden = closure.names.keys() - closure.outer_names if isinstance(node, Function) else set()
        self.returned, self.is_local = NO, is_local and self.data not in hidden
        self.run(closure, {k: v for k, v in state.items() if k.partition(".")[0] not in hidden})
        level, self.returned, self.is_local = self.returned, outer, is_local
        return level

    def read(self, state: State, path: str) -> int:
        """To pass an object is not to pass the one attribute that is asked about."""
        if self.data.startswith(path + "."):
            state = {key: level for key, level in state.items() if key != self.data}
        return read(state, path)

    def level(self, node: ast.AST, scope: Scope, state: State) -> int:
        level = self.compute(node, scope, state)
        level = YES if node in self.sources else level
        self.levels[node], self.grounds[node] = max(self.levels.get(node, NO), level), self.ground
        return level

    def compute(self, node: ast.AST, scope: Scope, state: State) -> int:
        if isinstance(node, ast.Attribute):
            self.into[node] = self.level(node.value, scope, state)  # for a property
            return self.read(state, path_of(node)) if path_of(node) else part_of(self.into[node])
        if isinstance(node, ast.Name):
            return self.read(state, node.id)
        if isinstance(node, ast.Call):
            return self.call(node, scope, state)
        if isinstance(node, ast.Lambda):
            return self.inner(node, scope, state)
        if isinstance(node, ast.NamedExpr):
            self.assign(node.target, self.level(node.value, scope, state), state)
            return read(state, node.target.id)
        if isinstance(node, ast.IfExp):
            test = self.decide(node.test, scope, state)
            return max(test, *(self.level(branch, scope, state) for branch in (node.body, node.orelse)))
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
            *tests, last = children(node)
            return max([self.level(last, scope, state), *(self.decide(t, scope, state) for t in tests)])
        if isinstance(node, ast.Subscript) and path_of(node):
            self.level(node.value, scope, state)
            return self.read(state, path_of(node))
        if isinstance(node, ast.Subscript):
            self.decide(node.slice, scope, state)
        if isinstance(node, Comprehension):
            state = dict(state)
            for loop in node.generators:
                self.assign(loop.target, self.level(loop.iter, scope, state), state)
        level = max([self.level(child, scope, state) for child in children(node)], default=NO)
        if isinstance(node, ast.Yield | ast.YieldFrom):
            self.returned = max(self.returned, level)
        return level

    def call(self, node: ast.Call, scope: Scope, state: State) -> int:
        func = node.func
        receiver = self.level(func.value if isinstance(func, ast.Attribute) else func, scope, state)
        args = [self.level(arg, scope, state) for arg in node.args]
        keywords = {k.arg or "**": self.level(k.value, scope, state) for k in node.keywords}
        given = max([*args, *keywords.values()], default=NO)
        callees = self.resolver.callees(node, scope)
        # What only chose the function is not given to it.
        chosen = not isinstance(func, ast.Attribute) and len(callees) > 1
        self.into[node] = max(self.into.get(node, NO), given, NO if chosen else receiver)
        self.steers |= last_name(node) in ("get", "getattr") and given > MAYBE
        if last_name(node) in ("get", "getattr") and given > MAYBE and node.args:
            self.decide(node.args[last_name(node) == "getattr" and len(node.args) > 1], scope, state)
            self.grounds[getattr(func, "value", func)] = self.ground
        if SERIALISER.search(last_name(node)):
            self.serialised = max(self.serialised, given, receiver)
        if (last_name(node) in FILLERS or SETTER.fullmatch(last_name(node))) and self.outlives(func, scope):
            self.stored = max(self.stored, given)
        if isinstance(func, ast.Attribute) and func.attr in FILLERS:
            self.fill(func.value, given, state)
        if isinstance(func, ast.Attribute) and func.attr == "pop" and node.args:
            if path := key_path(func.value, node.args[0]):
                given, receiver, state[path] = max(given, read(state, path)), NO, NO
        known = [callee for callee in callees if isinstance(callee, Scope)]
        if not known or known != callees or not self.into[node] or self.depth == DEEPEST:
            return max(given, receiver)
        return max(self.result(c, node, scope, state, [receiver, *args], keywords) for c in known)

    def result(
        self, callee: Scope, node: ast.Call, scope: Scope, state: State, args: list[int], keywords: State
    ) -> int:
        """Follows a call into its callee. The first of args is the receiver."""
        if callee.is_class:
            return min(self.into[node], HELD)
        names = [name for name, bindings in callee.names.items() if bindings[0].how == "parameter"]
        if not callee.owner or not isinstance(node.func, ast.Attribute) or callee.decorated("staticmethod"):
            args = args[1:]
        entry = dict(zip(names, args)) | keywords
        spread = any(isinstance(arg, ast.Starred) for arg in node.args) or len(args) > len(names)
        if spread or entry.keys() - set(names):
            entry = dict.fromkeys(names, self.into[node])
        if callee.parent is scope:  # a closure, whose calls are the unit's own
            outer, self.returned, self.depth = self.returned, NO, self.depth + 1
            self.run(callee, state | dict.fromkeys(names, NO) | entry)
            level, self.returned, self.depth = self.returned, outer, self.depth - 1
            return level
        inner = Flow(self.resolver, "", self.depth + 1)
        inner.run(callee, entry)
        self.stored, self.serialised = max(self.stored, inner.stored), max(self.serialised, inner.serialised)
        return max(inner.returned, MAYBE if inner.steers else NO)
