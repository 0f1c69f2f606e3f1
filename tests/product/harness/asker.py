"""Does one step, then asks a question that nobody has seen, and writes down what each of them read.

    asker.py NAME     NAME.json says what to do; NAME.over ends the step, and Ctrl-A the question
"""

import json
import os
import select
import sys
import termios
from pathlib import Path

NAME = sys.argv[1]
TRIAL = json.loads(Path(f"{NAME}.json").read_text())
OVER = Path(f"{NAME}.over")
USUAL = termios.tcgetattr(0)


def set_modes(by_line: bool, echoes: bool) -> None:
    modes = termios.tcgetattr(0)
    modes[3] &= ~(termios.ICANON | termios.ECHO)
    modes[3] |= (termios.ICANON if by_line else 0) | (termios.ECHO if echoes else 0)
    modes[6][termios.VMIN], modes[6][termios.VTIME] = 1, 0
    termios.tcsetattr(0, termios.TCSANOW, modes)


def take(count: int, listens: bool = True) -> bytes:
    while not OVER.exists():
        if select.select([0] if listens else [], [], [], 0.2)[0]:
            return os.read(0, count)
    return b""


def main() -> None:
    step, first, second = TRIAL["step"], b"", b""
    set_modes(step in ("work", "line", "secret"), step != "secret" and TRIAL["echoes"])
    os.write(1, (("\x1b[?1049h\x1b[Ha page\r\n" if step == "pager" else "") + TRIAL["words"]).encode())
    Path(f"{NAME}.ready").touch()
    if step == "pager":
        while take(1) not in (b"q", b""):
            pass
        os.write(1, b"\x1b[?1049l")
    else:
        first = take(1 if step == "key" else 4096, step != "work")
    set_modes(False, TRIAL["echoes"])
    os.write(1, f"\nWipe {NAME}? [Y/n] ".encode())
    while not second.endswith(b"\x01"):
        second += os.read(0, 4096)
    termios.tcsetattr(0, termios.TCSAFLUSH, USUAL)
    Path(f"{NAME}.part").write_text(json.dumps([first.decode(), second[:-1].decode()]))
    os.rename(f"{NAME}.part", f"{NAME}.read")
    print()


main()
