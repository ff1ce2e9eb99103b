"""Runs the Python in its first argument, for tests that would otherwise need a shell.

The script has `os`, `sys` and `time`, the other arguments as `args`, and the functions
below.
"""

import os
import sys
import time

script, *args = sys.argv[1:]


def write(stream, parts):
    for part in parts:
        stream.buffer.write(part if isinstance(part, bytes) else str(part).encode())
    stream.buffer.flush()


def out(*parts):
    """Writes to stdout at once, with no change to line ends."""
    write(sys.stdout, parts)


def err(*parts):
    write(sys.stderr, parts)


def env(name):
    return os.environ.get(name, "unset")


def sleeper(**options):
    """Starts a process that sleeps for ten minutes, and gives its id."""
    import subprocess

    argv = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]
    return subprocess.Popen(argv, **options).pid


def hang():
    time.sleep(600)


exec(script)  # noqa: S102
