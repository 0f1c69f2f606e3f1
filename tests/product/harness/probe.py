"""Sits in a terminal, reports each read from it over a socket, and does as the socket says."""

import os
import select
import signal
import socket
import sys
import termios
import tty


def set_flag(flag: int, on: bool) -> None:
    modes = termios.tcgetattr(0)
    modes[3] = modes[3] | flag if on else modes[3] & ~flag
    termios.tcsetattr(0, termios.TCSANOW, modes)


def main() -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    link = socket.socket(socket.AF_UNIX)
    link.connect(sys.argv[1])
    watched, repeats, dawdles = [link.fileno(), 0], False, False
    while True:
        ready = select.select(watched, [], [])[0]
        if 0 in ready and dawdles:
            watched.remove(0)
            dawdles = False
            continue
        if 0 in ready:
            try:
                data = os.read(0, 1 << 16)
            except OSError:
                return
            if not data:
                return
            link.sendall(data.hex().encode() + b"\n")
            if repeats:
                os.write(1, data)
            continue
        orders = link.recv(1 << 20).decode()
        while orders and not orders.endswith("\n"):
            orders += link.recv(1 << 20).decode()
        for order in orders.split() or ["exit"]:
            if order == "exit":
                return
            elif order == "raw":
                tty.setraw(0, termios.TCSANOW)
            elif order == "paste":
                os.write(1, b"\x1b[?2004h")
            elif order == "repeat":
                repeats = True
            elif order == "noecho":
                set_flag(termios.ECHO, False)
            elif order == "deaf":
                watched.remove(0)
            elif order == "dawdle":
                dawdles = True
            elif order == "cbreak":
                tty.setcbreak(0, termios.TCSANOW)
            elif order == "listen":
                watched.append(0)
            elif order != "canonical":
                sys.stdout.buffer.write(bytes.fromhex(order))
                sys.stdout.buffer.flush()
        link.sendall(b"done\n")


main()
