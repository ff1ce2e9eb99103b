"""Note which files this process reads, so that wsp knows when its answer is out of date."""

from __future__ import annotations

import functools
import os
import pathlib
import site
import sys
import sysconfig
from collections.abc import Callable
from os.path import normcase
from typing import Any

# After any of these, the answer may depend on things that cannot be noted.
UNTRACEABLE = (
    "subprocess.Popen",
    "os.system",
    "os.posix_spawn",
    "os.spawn",
    "socket.connect",
)


def folders(*paths: str) -> tuple[str, ...]:
    return tuple(os.path.join(normcase(os.path.abspath(path)), "") for path in paths)


OURS = folders(os.path.dirname(__file__), "/dev", "/proc")
PACKAGES = folders(*site.getsitepackages(), site.getusersitepackages())
LIBRARY = folders(sysconfig.get_path("stdlib"), os.path.dirname(os.__file__))

read: set[str] = set()
listed: set[str] = set()
probed: set[str] = set()
executed: set[str] = set()
untraceable: set[str] = set()


def note(paths: set[str], path: object) -> None:
    if isinstance(path, (str, bytes, os.PathLike)):
        paths.add(normcase(os.path.join(os.getcwd(), os.fsdecode(path))))


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and not arguments[2] & os.O_WRONLY:
        note(read, arguments[0])
    elif event in ("os.listdir", "os.scandir"):
        note(listed, arguments[0] or ".")
    elif event == "exec":
        name = getattr(arguments[0], "co_filename", "<")
        note(executed, None if name.startswith("<") else name)
    elif event in UNTRACEABLE:
        untraceable.add(event)


def probing(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(path: object, *arguments: Any, **options: Any) -> Any:
        note(probed, path)
        return function(path, *arguments, **options)

    return wrapper


def start() -> None:
    sys.addaudithook(audit)
    # These raise no audit event.
    for owner, names in (
        (os, ("stat", "lstat", "access")),
        (os.path, ("exists", "isdir", "isfile")),
        (pathlib.Path, ("stat",)),
    ):
        for name in names:
            setattr(owner, name, probing(getattr(owner, name)))


def is_python(path: str) -> bool:
    return path.startswith(LIBRARY) and not path.startswith(PACKAGES)


def report() -> dict[str, list[str]] | None:
    """List what was read, unless code other than the tool's own took part."""
    modules = [
        getattr(module, "__file__", None) for module in sys.modules.copy().values()
    ]
    code = {path for path in modules if isinstance(path, str)}
    if untraceable or any(
        not path.startswith(OURS + PACKAGES + LIBRARY) for path in executed
    ):
        return None

    def wanted(paths: set[str]) -> list[str]:
        return sorted(
            path
            for path in map(normcase, paths)
            if not (
                os.path.join(path, "").startswith(OURS)
                or is_python(path)
                or path.endswith(".pyc")
            )
        )

    settings = {path for path in read if not path.startswith(PACKAGES)}
    # Inside a package, a new file changes nothing until another that was read names it.
    folders = {path for path in listed if not path.startswith(PACKAGES)}
    starters = {sys.executable, os.path.abspath(sys.argv[0]), *filter(None, sys.path)}
    return {
        "settings": wanted(settings),
        "contents": wanted(read - settings | folders | code | starters),
        "probed": wanted(
            {path for path in probed - read if not path.startswith(PACKAGES)}
        ),
    }
