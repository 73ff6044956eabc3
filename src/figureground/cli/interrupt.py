"""Ctrl-C: one line, and the status that shells expect."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

STATUS = 130
LINE = "Interrupted. What was finished is kept; to go on, run the same command again.\n"
SHOW_CURSOR = "\x1b[?25h\n"  # a progress bar hides it


def _importing(frame: FrameType | None) -> bool:
    frames = traceback.walk_stack(frame)
    return any(each.f_code.co_filename == "<frozen importlib._bootstrap>" for each, _ in frames)


@contextmanager
def interruptible() -> Iterator[None]:
    pressed = False

    def on_interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal pressed
        # An exception in the middle of PyTorch's import can abort the process. Leaving at once is
        # no worse than a kill, which every command survives.
        if pressed or _importing(frame):
            os.write(2, (SHOW_CURSOR * os.isatty(2) + LINE).encode())
            os._exit(STATUS)
        pressed = True
        raise KeyboardInterrupt

    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler  # and not ignored
    if handled := usual and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    except BaseException:  # on its way up, the interrupt may have become any other error
        if not pressed:
            raise
        sys.stderr.write(LINE)
        sys.exit(STATUS)
    finally:
        if handled:
            signal.signal(signal.SIGINT, signal.default_int_handler)
