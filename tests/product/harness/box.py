"""Draws as Ink programs do: a framed box with a cursor of its own, and the real one hidden below."""

import os
import textwrap
import tty

WIDTH = 60


class Display:
    def __init__(self) -> None:
        self.rows = 0

    def draw(self, kept: list[str], live: list[str]) -> None:
        """Replaces the last live rows with rows that stay, and new live ones."""
        erase = "\x1b[2K\x1b[1A" * self.rows + "\x1b[2K\x1b[G"
        os.write(1, (erase + "".join(f"{row}\r\n" for row in kept + live)).encode())
        self.rows = len(live)


def field(text: str) -> list[str]:
    rows = textwrap.wrap(text, WIDTH - 6, drop_whitespace=False) or [""]
    widths = [len(row) for row in rows]
    rows[-1] += "\x1b[7m \x1b[27m" if text else "\x1b[7mT\x1b[27;90mry a question\x1b[39m"
    widths[-1] += 1 if text else len("Try a question")
    inside = [
        f"│ {'>' if number == 0 else ' '} {row}{' ' * (WIDTH - 5 - width)}│"
        for number, (row, width) in enumerate(zip(rows, widths))
    ]
    return [f"╭{'─' * (WIDTH - 2)}╮", *inside, f"╰{'─' * (WIDTH - 2)}╯", "  ? for shortcuts"]


def menu(chosen: int) -> list[str]:
    answers = ["Yes", "No"]
    rows = [f"\x1b[7m {row} \x1b[m" if at == chosen else f" {row}" for at, row in enumerate(answers)]
    return ["Allow rm?", *rows, "", "", ""]


def main() -> None:
    tty.setraw(0)
    os.write(1, b"\x1b[?25l\x1b[?2004h")
    display, text, chosen = Display(), "", None
    display.draw([], field(text))
    while data := os.read(0, 1 << 16).decode():
        kept = []
        if chosen is not None:
            chosen = 1 if data == "\x1b[B" else chosen
        elif data == "\x03":
            text = ""
        elif data == "\r":
            with open("asked", "w") as asked:
                asked.write(text)
            chosen = 0
        else:
            for character in data.removeprefix("\x1b[200~").removesuffix("\x1b[201~"):
                text = text[:-1] if character == "\x7f" else text + character
        display.draw(kept, field(text) if chosen is None else menu(chosen))


main()
