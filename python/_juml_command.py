"""The `juml` command of a pip installation. It stands outside the package, so as not to wait for NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and a program that it becomes would too.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "juml", "prefix", "bin", "juml")
    os.execv(program, ["juml", *sys.argv[1:]])
