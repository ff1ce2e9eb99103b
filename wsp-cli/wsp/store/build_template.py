"""Make a virtual environment with pip, in the folder given, that works wherever it is copied.

Print the size of its files, apart from pyvenv.cfg.
"""

import io
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from os.path import relpath
from pathlib import Path

IS_WINDOWS = os.name == "nt"

# Both a shell script and a Python one, so that it names no interpreter by its full path.
# macOS has had realpath only since version 13.
LAUNCHER = """#!/bin/sh
''':'
script=$(command -p realpath -- "$0" 2>/dev/null) || script=$0
exec "${script%/*}/python" "$0" "$@"
'''
import runpy

runpy.run_module("pip", run_name="__main__")
"""

# pip tells by the name that it was started with when it cannot replace its own launcher.
WINDOWS_MAIN = """import runpy, sys

if sys.argv[0].lower().endswith(".exe"):
    sys.argv[0] = sys.argv[0][:-4]
runpy.run_module("pip", run_name="__main__")
"""


def pip_wheel() -> Path:
    """Find the wheel that ensurepip would install. Unpacking it takes a tenth of the time."""
    ensurepip = find_spec("ensurepip")
    folders = [sysconfig.get_config_var("WHEEL_PKG_DIR")]
    if ensurepip and ensurepip.origin:
        folders.append(Path(ensurepip.origin).with_name("_bundled"))
    for folder in filter(None, folders):
        wheels = sorted(Path(folder).glob("pip-*.whl"))
        if wheels:
            return wheels[-1]
    sys.exit(
        "it comes without pip; on Debian and Ubuntu, install the python3-venv package"
    )


def windows_launcher(site: Path, python: Path) -> bytes:
    """Make the program that pip would, but have it look for Python in its own folder."""
    name = {"win32": "t32.exe", "win-arm64": "t64-arm.exe"}
    distlib = site / "pip" / "_vendor" / "distlib"
    program = (distlib / name.get(sysconfig.get_platform(), "t64.exe")).read_bytes()
    own_folder = "<launcher_dir>\\"
    # That of pip 18 cannot, and takes the first on PATH, as activation has set it.
    if own_folder.encode("utf-16-le") not in program:
        own_folder = ""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("__main__.py", WINDOWS_MAIN)
    return program + f"#!{own_folder}{python.name}\n".encode() + archive.getvalue()


def install_pip(python: Path) -> None:
    ask = "import sysconfig; print(sysconfig.get_path('purelib'))"
    answer = subprocess.check_output([str(python), "-I", "-Xutf8", "-c", ask])
    site = Path(answer.decode().rstrip("\r\n"))
    with zipfile.ZipFile(pip_wheel()) as wheel:
        wheel.extractall(site)

    (metadata,) = site.glob("pip-*.dist-info")
    installer = metadata / "INSTALLER"
    installer.write_text("wsp\n")
    names = ("pip", "pip3", f"pip3.{sys.version_info.minor}")
    launchers = [python.with_name(name + python.suffix) for name in names]
    program = windows_launcher(site, python) if IS_WINDOWS else LAUNCHER.encode()
    for launcher in launchers:
        launcher.write_bytes(program)
        launcher.chmod(0o755)
    # An upgrade or an uninstall removes exactly the files on record.
    with (metadata / "RECORD").open("a") as record:
        record.writelines(
            f"{relpath(file, site)},,\n" for file in [installer, *launchers]
        )


def flush(files: "list[Path]") -> None:
    """Put the files on the disk, since damaged copies are repaired from them."""

    def flush_one(file: Path) -> None:
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(flush_one, files))


def main() -> None:
    prefix = Path(sys.argv[1])
    venv.create(str(prefix), symlinks=not IS_WINDOWS)
    python = prefix / ("Scripts/python.exe" if IS_WINDOWS else "bin/python")
    install_pip(python)

    # These name the folder that the template was built in.
    for script in python.parent.glob("activate*"):
        if script.suffix != ".ps1":
            script.unlink()
    config = prefix / "pyvenv.cfg"
    lines = config.read_bytes().splitlines(keepends=True)
    config.write_bytes(
        b"".join(line for line in lines if not line.startswith(b"command"))
    )

    paths = (Path(top, name) for top, _, names in os.walk(prefix) for name in names)
    files = [path for path in paths if not path.is_symlink() and path != config]
    flush(files)
    print(sum(file.stat().st_size for file in files))


main()
