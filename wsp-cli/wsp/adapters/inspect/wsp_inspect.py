"""Print the environments that a project declares, as the tool in $WSP_INSPECT sees them.

If $WSP_FORGET names one, the tool also forgets which dependencies it has installed there.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from importlib import import_module, metadata
from typing import Any

import wsp_inputs

OLDEST = {"hatch": (1, 14), "tox": (4, 23)}


class MissingPlugins(Exception):
    """The project needs plugins that the tool has not installed yet."""


def describe(name: str, *parts: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Gather what can be said of one environment, whose mistakes affect no other."""
    candidate: dict[str, Any] = {"id": name}
    try:
        for part in parts:
            candidate.update(part())
    except (Exception, SystemExit) as error:  # noqa: BLE001
        candidate["env_error"] = str(error)
    return candidate


def changes(variables: Mapping[str, str], sets_path: bool) -> dict[str, Any]:
    """Say how the variables that the tool gives a command differ from this process's."""
    changed = {k: v for k, v in variables.items() if os.environ.get(k) != v}
    if not sets_path:
        changed.pop("PATH", None)
    removed = [k for k in os.environ if k not in variables and k.isprintable()]
    return {"env": changed, "env_remove": removed}


def ask(tool: str) -> dict[str, Any]:
    try:
        forget = os.environ.pop("WSP_FORGET", None)
        wsp_inputs.start()
        answer: dict[str, Any] = import_module(f"wsp_{tool}").project(forget)
    except (Exception, SystemExit) as error:  # noqa: BLE001
        version = metadata.version(tool)
        if tuple(map(int, version.split(".")[:2])) < OLDEST[tool]:
            needed = ".".join(map(str, OLDEST[tool]))
            message = f"{tool} {version} is too old; wsp needs {needed} or later"
            return {"reason": "unsupported", "message": message}
        # This file may be running as __main__, whose class is not the one that was raised.
        lacks_plugins = type(error).__name__ == MissingPlugins.__name__
        return {
            "reason": "missing-plugins" if lacks_plugins else "non-zero-exit",
            "message": f"{tool} cannot read the project: {error}",
        }
    return {**answer, "inputs": wsp_inputs.report()}


def main() -> None:
    tool = os.environ.pop("WSP_INSPECT")
    first, _, rest = os.environ.get("PYTHONPATH", "").partition(os.pathsep)
    if first == os.path.dirname(__file__):
        del os.environ["PYTHONPATH"]
        if rest:
            os.environ["PYTHONPATH"] = rest
    output = os.fdopen(os.dup(1), "w")
    print(f"\nwsp-answer:{json.dumps(ask(tool))}", file=output, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
