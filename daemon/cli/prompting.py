"""Puts acquisition's questions to whoever is at the terminal."""

import os
import threading
from contextlib import suppress

from ..host import discard_typed_input
from ..pipeline.hub import Hub
from .progress import console


def prompt_on_terminal(hub: Hub) -> None:
    """Enter confirms. The line is read in a thread, so that the hub goes on watching."""

    def read_answer() -> None:
        # Unbuffered, since a thread that is left waiting must hold no lock when the program ends.
        byte = b""
        with suppress(OSError):  # as under nohup
            while (byte := os.read(0, 1)) not in (b"\n", b""):
                pass
        hub.prompts.answer(done=byte == b"\n")

    def show(question: str | None) -> None:
        if question:
            # A second press of Enter, left over, must not open the shutter on a hand.
            discard_typed_input()
            console(stderr=True).print(f"{question}; stand clear, then press Enter.", style="bold")
            threading.Thread(target=read_answer, daemon=True).start()

    hub.prompts.on_change = show
