"""Finds and calls callables until its input ends. Its argument is the config's folder.

A request is three frames: a dotted path; the params, which are empty if the callable is
only to be found; and the folder to call it in, which is empty for the usual one. An
answer is one frame: "R" and the result, or "E" and the error, as JSON. A frame is its
length, in eight bytes with the lowest first, and its content.
"""

import sys

# Until the imports below are done, a json.py in the working directory must not be found.
sys.path[:] = [folder for folder in sys.path if folder]

import functools
import importlib
import io
import json
import os
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from typing import Any, BinaryIO

# What WSP's own methods may leave out.
OPTIONAL_PARAMS = ("python_version", "cwd", "env", "timeout")


class Params(dict):  # type: ignore[type-arg]
    """A dict whose keys are also attributes."""

    def __getattribute__(self, name: str) -> "Any":
        if name.startswith("__") or name not in self:
            return None if name in OPTIONAL_PARAMS else super().__getattribute__(name)
        value = self[name]
        if hasattr(dict, name) and type(value) in (str, int, float, list, dict):
            # With a key "items", both params.items and params.items() must work.
            method = {"__call__": staticmethod(super().__getattribute__(name))}
            return type(type(value).__name__, (type(value),), method)(value)
        return value


class Stderr(io.FileIO):
    """A stderr that nobody reads any more is no reason to fail a call."""

    def write(self, data: "Any") -> int:
        try:
            return super().write(data) or 0
        except OSError:
            return len(data)


class NotFoundError(Exception):
    """A part of the path names nothing."""

    def __init__(self, message: str, known: "list[str]") -> None:
        super().__init__(message)
        self.known = known


def find(path: str) -> "Any":
    first, *rest = path.split(".")
    if first not in sys.modules:
        importlib.invalidate_caches()
    found: object = importlib.import_module(first)
    name = first
    for part in rest:
        parent, name = name, f"{name}.{part}"
        if not hasattr(found, part) and hasattr(found, "__path__"):
            try:
                importlib.import_module(name)
            except ModuleNotFoundError as error:
                if error.name != name:
                    raise
        if not hasattr(found, part):
            known = [f"{parent}.{attribute}" for attribute in dir(found)]
            raise NotFoundError(f"'{parent}' has no '{part}'", known)
        found = getattr(found, part)
    if not callable(found):
        raise NotFoundError(f"'{path}' is not callable", [])
    return found


@functools.lru_cache(maxsize=None)  # noqa: UP033 (functools.cache needs Python 3.9)
def event_loop() -> "AbstractEventLoop":
    """One for all calls, since a module may keep a client or a lock that belongs to it."""
    import asyncio

    return asyncio.new_event_loop()


def jsonable(value: "Any") -> object:
    if not hasattr(type(value), "to_jsonable"):
        raise TypeError(f"a {type(value).__name__} has no to_jsonable()")
    return value.to_jsonable()


ENCODER = json.JSONEncoder(
    allow_nan=False, ensure_ascii=False, separators=(",", ":"), default=jsonable
)


def encode(value: object) -> bytes:
    if isinstance(value, Params):
        value = dict(dict.items(value))
    elif hasattr(type(value), "to_jsonable"):
        value = jsonable(value)
    return ENCODER.encode(value).encode()


def describe(error: BaseException, **changes: object) -> bytes:
    code = None if isinstance(error, SystemExit) else getattr(error, "code", None)
    own = isinstance(code, int) and not isinstance(code, bool) and abs(code) < 2**31
    fields = {
        "exception": type(error).__name__,
        "message": str(error).encode(errors="replace").decode(),
        "code": code if own else None,
        "known": error.known if isinstance(error, NotFoundError) else None,
        **changes,
    }
    try:
        return b"E" + encode({**fields, "data": getattr(error, "data", None)})
    except Exception:  # noqa: BLE001 (data that JSON cannot hold must not hide the error)
        return b"E" + encode(fields)


def answer(path: str, params: bytes) -> bytes:
    try:
        function = find(path)
        if not params:
            return b"Rnull"
        given = json.loads(params)
        result = function(Params(given) if isinstance(given, dict) else given)
        if isinstance(result, types.CoroutineType):
            result = event_loop().run_until_complete(result)
    except BaseException as error:  # noqa: BLE001 (each one goes to the caller)
        if params:
            sys.excepthook(type(error), error, error.__traceback__)
        return describe(error)
    try:
        return b"R" + encode(result)
    except Exception as error:  # noqa: BLE001 (to_jsonable may raise anything)
        return describe(error, message=f"the result is not JSON: {error}", code=-32603)


def answer_in(folder: bytes, path: str, params: bytes) -> bytes:
    usual = os.getcwd()
    os.chdir(folder)
    try:
        return answer(path, params)
    finally:
        os.chdir(usual)


def read_frame(requests: "BinaryIO") -> bytes:
    header = requests.read(8)
    if len(header) < 8:
        sys.exit()
    return requests.read(int.from_bytes(header, "little"))


def main() -> None:
    sys.path[:] = [sys.argv.pop(), *sys.path, os.getcwd()]
    # The callables, and the programs that they run, get neither of our pipes.
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb") as answers:
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout, sys.stderr = (
            io.TextIOWrapper(
                Stderr(descriptor, "w", closefd=False),
                encoding="utf-8",
                errors="backslashreplace",
                write_through=True,
            )
            for descriptor in (1, 2)
        )
        while True:
            path = read_frame(requests).decode()
            sys.argv[:] = [path]
            params, folder = read_frame(requests), read_frame(requests)
            content = (
                answer_in(folder, path, params) if folder else answer(path, params)
            )
            answers.write(len(content).to_bytes(8, "little") + content)
            answers.flush()


main()
