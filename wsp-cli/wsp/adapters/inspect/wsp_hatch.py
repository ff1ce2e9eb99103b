"""Read a project through Hatch's plugin interface, without installing anything."""

# mypy: disable-error-code="import-not-found"
from __future__ import annotations

import sys
from typing import Any

import click
from hatch.cli import hatch
from wsp_inspect import MissingPlugins, changes, describe


def owner_of(attribute: str, app: Any) -> Any:
    """Older releases have on the application what later ones have on the project."""
    return app.project if hasattr(app.project, attribute) else app


def environment(app: Any, name: str) -> dict[str, Any]:
    owner = owner_of("get_environment", app)

    def prefix() -> dict[str, Any]:
        return {"prefix": str(owner.get_environment(name).find())}

    def variables() -> dict[str, Any]:
        found = owner.get_environment(name)
        result = changes(found.get_env_vars(), "PATH" in found.env_vars)
        result["env"].update(found.env_vars)
        return result

    return describe(name, prefix, variables)


def read(app: Any) -> dict[str, Any]:
    try:
        declared = app.project.config.envs
    except Exception as error:
        if app.project.config.env_requires:
            advice = "run `hatch env show` once to install the project's plugins"
            raise MissingPlugins(f"{error}; {advice}") from error
        raise
    # Where several share a folder, the first is its id.
    names = sorted(declared, key=lambda name: name != "default")
    return {
        "root": str(app.project.location),
        "environments": [
            environment(app, name)
            for name in names
            if declared[name].get("type") != "system"
        ],
    }


def project(forget: str | None) -> dict[str, Any]:
    def abort(text: str = "", *_: object, **__: object) -> None:
        raise RuntimeError(text)

    def run() -> dict[str, Any]:
        app = click.get_current_context().obj
        app.abort = abort
        if forget:
            found = owner_of("get_environment", app).get_environment(forget)
            owner_of("env_metadata", app).env_metadata.reset(found)
        return read(app)

    # As a sub-command, it gets the project that Hatch's settings and variables select.
    hatch.add_command(click.Command("wsp", callback=run))
    answer = hatch.main(["--no-color", "wsp"], standalone_mode=False)
    if not isinstance(answer, dict):
        sys.exit("run `hatch status` to see why")
    return answer
