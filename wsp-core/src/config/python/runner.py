"""Finds a callable and, unless only asked to check, calls it with the params on stdin.

Arguments: the config's folder, the dotted path, and "call" or "check".
Stdout carries "R" and the result, or "E" and the error, as JSON.
"""

import sys

# Until the imports below are done, a json.py in the working directory must not be found.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib
import json
import os
from collections.abc import Coroutine


class NotFoundError(Exception):
    """A part of the path names nothing."""

    def __init__(self, message: str, known: "list[str]") -> None:
        super().__init__(message)
        self.known = known


def find(path: str) -> object:
    first, *rest = path.split(".")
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
    return found


def describe(error: BaseException) -> "dict[str, object]":
    code = None if isinstance(error, SystemExit) else getattr(error, "code", None)
    own = isinstance(code, int) and not isinstance(code, bool) and abs(code) < 2**31
    return {
        "exception": type(error).__name__,
        "message": str(error).encode(errors="replace").decode(),
        "code": code if own else None,
        "known": error.known if isinstance(error, NotFoundError) else None,
    }


def answer(path: str, mode: str, params: object) -> bytes:
    try:
        function = find(path)
        if not callable(function):
            raise NotFoundError(f"'{path}' is not callable", [])
        result = function(params) if mode == "call" else None
        if isinstance(result, Coroutine):
            import asyncio

            result = asyncio.run(result)
    except BaseException as error:  # noqa: BLE001 (each one goes to the caller)
        if mode == "call":
            sys.excepthook(type(error), error, error.__traceback__)
        return b"E" + json.dumps(describe(error)).encode()
    try:
        text = json.dumps(
            result, allow_nan=False, ensure_ascii=False, separators=(",", ":")
        )
        return b"R" + text.encode()
    except (TypeError, ValueError, RecursionError) as error:
        message = f"the result is not JSON: {error}"
        fault = {**describe(error), "message": message, "code": -32603}
        return b"E" + json.dumps(fault).encode()


def main() -> None:
    folder, path, mode = sys.argv[1:]
    sys.argv[:] = [path]
    sys.path[:] = [folder, *sys.path, os.getcwd()]
    params = json.loads(sys.stdin.buffer.read())
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)
        reply.write(answer(path, mode, params))


main()
