"""Read a project through tox's own configuration, without installing anything."""

# mypy: disable-error-code="import-not-found"
from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from fnmatch import translate
from typing import Any

from tox.provision import provision
from tox.report import HandledError
from tox.run import setup_state
from wsp_inspect import MissingPlugins, changes, describe

# Stands for the hash seed that tox would pick afresh for each run.
ANY_SEED = "1013"


def matches(name: str, patterns: list[str]) -> bool:
    return any(re.match(translate(glob), name, re.IGNORECASE) for glob in patterns)


def environment(name: str, conf: Any, work_dir: str) -> dict[str, Any]:
    def variables() -> dict[str, Any]:
        # tox passes TERM when it is on a terminal, which this process never is.
        passed = [*conf["pass_env"], "TERM"]
        barred = conf["disallow_pass_env"] if "disallow_pass_env" in conf else []  # noqa: SIM401
        given = {key: conf["set_env"].load(key) for key in conf["set_env"]}
        if given.get("PYTHONHASHSEED") == ANY_SEED != os.environ.get("PYTHONHASHSEED"):
            given["PYTHONHASHSEED"] = "random"
        kept = {
            key: value
            for key, value in os.environ.items()
            if matches(key, passed) and not matches(key, barred)
        }
        # Older releases keep these out of set_env.
        own = {
            "TOX_ENV_NAME": name,
            "TOX_ENV_DIR": str(conf["env_dir"]),
            "TOX_WORK_DIR": work_dir,
        }
        result = changes({**kept, **given}, "PATH" in given)
        result["env"].update({**own, **given})
        return result

    def folder() -> dict[str, Any]:
        return {"cwd": str(conf["change_dir"])} if "change_dir" in conf else {}

    return describe(name, lambda: {"prefix": str(conf["env_dir"])}, variables, folder)


def use_provisioned_tox(core: Any, forget: str | None) -> None:
    """Go on in the environment where tox keeps the project's plugins, if it has made one."""
    prefix = core["work_dir"] / core["provision_tox_env"]
    scripts = os.path.basename(sysconfig.get_path("scripts"))
    python = shutil.which("python", path=str(prefix / scripts))
    if python and not prefix.samefile(sys.prefix):
        script = os.path.join(os.path.dirname(__file__), "wsp_inspect.py")
        request = {"WSP_INSPECT": "tox", "WSP_FORGET": forget or ""}
        argv, variables = [python, script], {**os.environ, **request}
        # There, exec starts another process and ends this one, and with it the whole job.
        if os.name == "nt":
            os._exit(subprocess.call(argv, env=variables))
        os.execve(python, argv, variables)


def load() -> Any:
    arguments = ["config", "--colored=no", "-e", "ALL", "--no-provision"]
    if "PYTHONHASHSEED" in os.environ:
        return setup_state(arguments)
    os.environ["PYTHONHASHSEED"] = ANY_SEED
    try:
        return setup_state(arguments)
    finally:
        del os.environ["PYTHONHASHSEED"]


def forget_dependencies(conf: Any) -> None:
    file = conf["env_dir"] / ".tox-info.json"
    if file.exists():
        notes = json.loads(file.read_text(encoding="utf-8"))
        # Without the other notes, tox would build the environment anew.
        notes.pop("PythonRun", None)
        notes.pop("RunToxEnv", None)
        file.write_text(json.dumps(notes), encoding="utf-8")


def project(forget: str | None) -> dict[str, Any]:
    os.environ.pop("TOX_SKIP_ENV", None)
    state = load()
    core = state.conf.core
    try:
        provision(state)
    except HandledError as error:
        if "provisioning explicitly disabled" not in str(error):
            raise
        use_provisioned_tox(core, forget)
        state.envs._mark_provision(False, core["provision_tox_env"])
        return read_without_plugins(state)
    if forget:
        forget_dependencies(state.envs[forget].conf)
    return read(state)


def read_without_plugins(state: Any) -> dict[str, Any]:
    advice = "run `tox list` once to install what the project requires"
    try:
        answer = read(state)
    except Exception as error:
        raise MissingPlugins(f"{error}; {advice}") from error
    # tox passes over an environment whose runner comes from a plugin.
    known = {candidate["id"] for candidate in answer["environments"]}
    answer["environments"] += [
        {"id": name, "env_error": advice} for name in state.conf if name not in known
    ]
    return answer


def read(state: Any) -> dict[str, Any]:
    work_dir = str(state.conf.core["work_dir"])
    return {
        "root": str(state.conf.core["tox_root"]),
        "environments": [
            environment(name, state.envs[name].conf, work_dir)
            for name in state.envs.iter(package=True)
        ],
    }
