"""Runs tests with pytest, and notes the functions that each one enters."""

from __future__ import annotations

import functools
import json
import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from types import CodeType, FrameType

# The repository's own code comes before any installed copy, and before this folder.
ROOT = os.getcwd()
sys.path[0:1] = [os.path.join(ROOT, "src"), ROOT]

try:
    import pytest
except ImportError:
    sys.exit(f"behaviour specs need pytest; install it for {sys.executable}")

SEVERITY = ["", "passed", "skipped", "failed"]


@dataclass
class Result:
    outcome: str = ""
    output: str = ""
    executed: list[dict[str, object]] = field(default_factory=list)
    calls: list[list[dict[str, object]]] = field(default_factory=list)

    def add(self, outcome: str, output: str) -> None:
        """Keeps the worst outcome of a test's phases and parameters."""
        if SEVERITY.index(outcome) > SEVERITY.index(self.outcome):
            self.outcome, self.output = outcome, output


class Plugin:
    def __init__(self, tests: list[str], files: list[str]) -> None:
        self.tests = tests  # none means all
        self.files = {os.path.join(ROOT, file): file for file in files}
        self.results: dict[str, Result] = {}
        self.names: dict[str, list[str]] = {}  # by node ID

    def results_of(self, node: str) -> list[Result]:
        return [self.results.setdefault(name, Result()) for name in self.names[node]]

    def fail_unrun(self, file: str, outcome: str, output: str) -> None:
        for name in self.tests or [file]:
            if name.startswith(file) and name not in self.results:
                self.results[name] = Result(outcome, output)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            file = os.path.relpath(item.path, ROOT)
            inner = item.nodeid.partition("::")[2]
            name = file + ":" + inner.partition("[")[0].replace("::", ".")
            wanted = [test for test in self.tests if (name + ".").startswith(test + ".")]
            self.names[item.nodeid] = wanted if self.tests else [f"{file}::{inner}"]
        items[:] = [item for item in items if self.names[item.nodeid]]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.fail_unrun(report.nodeid, report.outcome, report.longreprtext)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            for result in self.results_of(report.nodeid):
                result.add(report.outcome, report.longreprtext)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        calls: set[tuple[str, int, CodeType]] = set()  # the caller's file and line, and the callee

        def note(frame: FrameType, event: str, _: object) -> None:
            if event == "call":
                caller = frame.f_back or frame
                calls.add((caller.f_code.co_filename, caller.f_lineno, frame.f_code))

        for install in sys.setprofile, threading.setprofile:
            install(note if self.files else None)
        yield
        sys.setprofile(None)
        real = functools.cache(os.path.realpath)
        for caller, line, code in list(calls):
            file = self.files.get(real(code.co_filename))
            if file and code.co_name != "<module>":
                start: dict[str, object] = {"file": file, "line": code.co_firstlineno}
                for result in self.results_of(item.nodeid):
                    result.executed.append(start)
                    if real(caller) in self.files:
                        result.calls.append([{"file": self.files[real(caller)], "line": line}, start])


def write(reply: str, results: dict[str, Result]) -> None:
    with open(reply, "w") as f:
        json.dump({name: asdict(result) for name, result in results.items()}, f)


def main() -> None:
    reply = sys.argv[1]
    plugin = Plugin(**json.load(sys.stdin))
    args = ["-q", "--tb=short", "--maxfail=0", "--continue-on-collection-errors"]
    args += ["--rootdir", ROOT, "-o", "cache_dir=" + os.path.join(os.path.dirname(reply), "cache")]
    if plugin.tests:
        args += ["-o", "addopts="]  # which may hand the tests to other processes
    files = sorted({"./" + test.partition(":")[0] for test in plugin.tests})
    if plugin.tests:
        # This reply stands if a test ends the whole process.
        write(reply, dict.fromkeys(plugin.tests, Result("failed", "a test ended pytest's process")))
    status = pytest.main(args + files, plugins=[plugin])
    if status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR):
        plugin.fail_unrun("", "failed", "pytest could not start; run it to see why")
    write(reply, plugin.results)


main()
