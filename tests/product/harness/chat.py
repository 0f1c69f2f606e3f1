"""A chat with an agent, drawn as Ink draws: it collapses long pastes, shows a spinner, and asks before each answer.

With the argument `reports` it says its state by OSC 7501. A turn lasts until the file `go-TERMINAL` is there.
"""

import os
import select
import sys
import tty

START, END = "\x1b[200~", "\x1b[201~"
GO = f"go-{os.environ['KEYWARD_TERMINAL']}"
rows = 0


def draw(kept: list[str], live: list[str], state: str = "") -> None:
    global rows
    report = f"\x1b]7501;state={state}\x07" if state and "reports" in sys.argv else ""
    erase = "\x1b[2K\x1b[1A" * rows + "\x1b[2K\x1b[G"
    os.write(1, (erase + "".join(f"{row}\r\n" for row in kept + live) + report).encode())
    rows = len(live)


def field(text: str) -> list[str]:
    shown = "[Pasted text #1]" if len(text) > 60 or "\n" in text else text
    return [f"╭{'─' * 66}╮", f"│ > {shown}\x1b[7m \x1b[27m{' ' * (62 - len(shown))}│", f"╰{'─' * 66}╯"]


def read() -> str:
    data = os.read(0, 1 << 16)
    while data.startswith(START.encode()) and not data.endswith(END.encode()):
        data += os.read(0, 1 << 16)
    return data.decode()


def turn(task: str) -> None:
    draw([f"> {line}" for line in task.split("\n")], ["⠋ Thinking"], "working")
    ticks = 0
    while not os.path.exists(GO):
        ticks += 1
        draw([], [f"⠙ Thinking {ticks}"])
        if select.select([0], [], [], 0.05)[0] and read() == "\x1b":
            return draw(["Interrupted"], field(""), "idle")
    if "ask" in task:
        draw([], ["Allow rm?", "\x1b[7m❯ Yes\x1b[m", "  No"], "blocked:kind=permission")
        read()
        draw([], ["⠋ Thinking"], "working")
    lines = task.count("\n") + 1
    draw([f"DONE: {lines} lines, {len(task)} bytes\a"], field(""), "done")


def main() -> None:
    tty.setraw(0)
    os.write(1, b"\x1b[?25l\x1b[?2004h")
    text = ""
    draw([], field(text), "idle")
    while data := read():
        if data == "\r":
            turn(text)
            text = ""
        else:
            text += data.removeprefix(START).removesuffix(END)
            draw([], field(text))


main()
