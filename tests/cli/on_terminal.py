"""Runs a program on an 80-column terminal, relaying this one's stdin and stdout."""

import fcntl
import os
import pty
import select
import struct
import sys
import termios

pid, terminal = pty.fork()
if pid == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 100, 80, 0, 0))
    os.execvp(sys.argv[1], sys.argv[1:])

try:
    while True:
        source = select.select([terminal, 0], [], [])[0][0]
        data = os.read(source, 4096)
        if not data:
            break
        os.write(1 if source == terminal else terminal, data)
except OSError:  # Linux's way of saying that the program has ended.
    pass
os.close(terminal)
os.waitpid(pid, 0)
