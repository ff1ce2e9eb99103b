"""Run pip for this environment: its own, or else the copy that comes with its Python."""

import glob
import importlib.util
import os
import runpy
import sys
import sysconfig

if not importlib.util.find_spec("pip"):
    # Linux distributions keep the wheel apart from the standard library.
    folders = [
        sysconfig.get_config_var("WHEEL_PKG_DIR"),
        os.path.join(sysconfig.get_path("stdlib"), "ensurepip", "_bundled"),
    ]
    wheels = [
        wheel
        for folder in filter(None, folders)
        for wheel in sorted(glob.glob(os.path.join(glob.escape(folder), "pip-*.whl")))
    ]
    if not wheels:
        sys.exit(
            "neither the environment nor its Python has pip; "
            "on Debian and Ubuntu, install the python3-venv package"
        )
    sys.path.insert(0, wheels[-1])

runpy.run_module("pip", run_name="__main__", alter_sys=True)
