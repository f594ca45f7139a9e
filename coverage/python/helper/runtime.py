"""Runs a program with the code that instrument.py compiled, from the same folder.

The counters are in a mapped file, so they survive any end of the program. In a search they are
on the board, whose layout and protocol of forks are described in specfirst's package sandbox.
"""

from __future__ import annotations

import builtins
import marshal
import mmap
import os
import sys
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False  # importing typing would slow each start
if TYPE_CHECKING:
    from typing import Any, NoReturn

LOGGED, COMPARE, FAULT, FIRST_EDGE, EDGE_COUNT, UMASK, WORDS = range(7)  # words of the board
AT_REQUEST, AT_RELATIONS, AT_LOG, AT_LOG_TABLE, AT_EDGES = (n << 10 for n in (4, 64, 96, 240, 256))
BOARD_SIZE, MOST_EDGES, OPERAND_BYTES = 640 << 10, 256 << 10, 32
ENTRY_BYTES = 8 + 2 * OPERAND_BYTES
BELOW, EQUAL, ABOVE = 1, 2, 4
MOST_AT_PLACE = 6  # values that one comparison logs in a run

provided = vars(builtins)


def load(path: str) -> Any:
    with open(path, "rb") as f:
        return marshal.loads(f.read())


entry, first_imports, compiled, counters = load(os.path.join(os.path.dirname(__file__), "program"))
plain_code = SourceFileLoader.get_code


def get_code(loader: SourceFileLoader, name: str) -> Any:
    path = compiled.get(os.path.normpath(loader.path))
    return load(path) if path else plain_code(loader, name)


def count_in_file(folder: str) -> None:
    with open(os.path.join(folder, f"{os.getpid()}.hits"), "w+b") as f:
        f.truncate(counters + 1)
        provided["__hits__"] = mmap.mmap(f.fileno(), 0)


def report_on(board: memoryview[int]) -> None:
    words = board.cast("I")
    words[FIRST_EDGE], words[EDGE_COUNT] = 0, min(counters, MOST_EDGES)
    relations, logging = board[AT_RELATIONS:AT_LOG], words[COMPARE]
    logged: dict[int, set[Any]] = {}

    def log(place: int, constant: Any, value: Any) -> None:
        size = 8 if type(value) is int else 0
        a, b = (
            (x % 2**64).to_bytes(8, "little") if size else x.encode(errors="replace")[:OPERAND_BYTES]
            for x in (constant, value)
        )
        at = AT_LOG + words[LOGGED] * ENTRY_BYTES
        if at + ENTRY_BYTES <= AT_LOG_TABLE:
            head = place.to_bytes(4, "little") + bytes([size, 1, len(a), len(b)])
            board[at : at + ENTRY_BYTES] = (
                head + a.ljust(OPERAND_BYTES, b"\0") + b.ljust(OPERAND_BYTES, b"\0")
            )
            words[LOGGED] += 1

    def compared(value: Any, constants: tuple[Any, ...], place: int) -> Any:
        kind = type(value)
        if kind is type(constants[0]):
            equal = value in constants
            relations[place] |= EQUAL if equal else ABOVE if kind is int and value > constants[0] else BELOW
            if logging and not equal:
                seen = logged.setdefault(place, set())
                if value not in seen and len(seen) < MOST_AT_PLACE:
                    seen.add(value)
                    for constant in constants:
                        if type(constant) is kind:
                            log(place, constant, value)
        return value

    provided.update(__hits__=board[AT_EDGES:], __compared__=compared)


def run() -> None:
    """Runs the program as the main module."""
    module = type(sys)("__main__")
    module.__file__ = entry
    sys.modules["specfirst_runtime"], sys.modules["__main__"] = sys.modules["__main__"], module
    exec(SourceFileLoader("__main__", entry).get_code("__main__") or "", vars(module))


class Server:
    """Forks the program for each call, with its imports done and its regular expressions compiled.

    Many of both happen only on first use. So each child notes those that it had to do, and the
    server does them before the next fork.
    """

    def __init__(self, fd: int, board: memoryview[int]) -> None:
        import re
        import socket

        self.socket, self.board = socket.socket(fileno=fd), board
        self.notes = mmap.mmap(-1, 1 << 20)
        self.re: Any = re
        vars(re)["_MAXCACHE"] = 1 << 14
        self.compile = self.re._compile

    def prepare(self, modules: list[str], patterns: list[tuple[str, int]]) -> None:
        import contextlib
        import gc

        for name in modules:
            with contextlib.suppress(BaseException):
                __import__(name)
        for pattern, flags in patterns[: max(0, vars(self.re)["_MAXCACHE"] // 2 - len(self.re._cache))]:
            with contextlib.suppress(Exception):
                self.compile(pattern, flags)
        gc.freeze()

    def serve(self) -> NoReturn:
        import ctypes

        set_child_subreaper = 36
        ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)
        self.prepare(["atexit", "traceback", *first_imports], [])
        while pid := os.fork():
            status, left = os.waitpid(pid, 0)[1], 1
            try:
                os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                left = 0
            self.socket.send(status.to_bytes(4, "little") + left.to_bytes(4, "little"))
            if left:
                os._exit(1)
            if self.notes[0]:
                self.prepare(*marshal.loads(self.notes))
                self.notes[0] = 0
        self.become_call()
        os._exit(self.run_call())

    def become_call(self) -> None:
        import socket

        data, streams, _, _ = socket.recv_fds(self.socket, 1, 3)
        if not data:
            os._exit(1)
        self.socket.close()
        for to, fd in enumerate(streams):
            os.dup2(fd, to)
            os.close(fd)
        os.setsid()
        words = self.board.cast("I")
        os.umask(words[UMASK])
        folder, *args = bytes(self.board[AT_REQUEST:AT_RELATIONS]).split(b"\0", words[WORDS])[:-1]
        os.chdir(folder)
        sys.argv[1:] = map(os.fsdecode, args)
        report_on(self.board)

    def run_call(self) -> int:
        """Runs the program, and ends it as the interpreter would, but without freeing anything."""
        import atexit

        known, patterns, status = len(sys.modules), [], 0

        def noting(pattern: Any, flags: int) -> Any:
            size = len(self.re._cache)
            result = self.compile(pattern, flags)
            if len(self.re._cache) > size and type(pattern) is str:
                patterns.append((pattern, int(flags)))
            return result

        self.re._compile = noting
        try:
            run()
        except SystemExit as e:
            status = e.code if isinstance(e.code, int) else int(e.code is not None)
            if status and not isinstance(e.code, int):
                print(e.code, file=sys.stderr)
        except BaseException as e:
            sys.excepthook(type(e), e, e.__traceback__)
            status = 1
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        atexit._run_exitfuncs()
        for stream in sys.stdout, sys.stderr:
            try:
                if not stream.closed:
                    stream.flush()
            except OSError:
                status = 120
        modules = [name for name in list(sys.modules)[known:] if name != "specfirst_runtime"]
        notes = marshal.dumps((modules, patterns))
        if (modules or patterns) and len(notes) <= len(self.notes):
            self.notes[: len(notes)] = notes
        return status & 255


def main() -> None:
    provided.update(__hits__=bytearray(counters), __more__=bytes([*range(1, 256), 255]))
    provided["__compared__"] = lambda value, constants, place: value
    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010
    sys.argv[0], sys.path[0] = entry, os.path.dirname(entry)
    if setting := os.environ.pop("SPECFIRST_SEARCH", ""):
        fd = int(setting.rstrip(","))
        board = memoryview(mmap.mmap(fd, BOARD_SIZE))
        os.close(fd)
        if setting.endswith(","):
            Server(fd + 1, board).serve()
        report_on(board)
    elif folder := os.environ.pop("SPECFIRST_COUNTERS", ""):
        count_in_file(folder)
    run()


if __name__ == "__main__":
    main()
