"""A host of agents, whose tools and hooks all run in one daemon that its first copy starts."""

import os
import socket
import subprocess
import sys


def serve() -> None:
    """Runs each line that the test sends, and answers with its output."""
    link = socket.socket(socket.AF_UNIX)
    link.connect("host.sock")
    for line in link.makefile():
        done = subprocess.run(line, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        link.sendall(done.stdout + b"\0")


def main() -> None:
    if sys.argv[1:] == ["serve"]:
        return serve()
    if sys.argv[1:]:
        # The daemon has /dev/null, and a command has its output taken.
        output = subprocess.DEVNULL if sys.argv[1] == "daemon" else subprocess.PIPE
        subprocess.Popen(
            [sys.executable, sys.argv[0], "serve"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    print("host is up", flush=True)
    while os.read(0, 1024):
        pass


main()
