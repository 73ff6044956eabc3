"""The state from which a killed run goes on: one safetensors file, replaced atomically."""

import time
from collections import defaultdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from torch import Tensor

from figureground.core.files import write_atomically
from figureground.core.progress import note
from figureground.models.run_folder import LOG, serialise
from figureground.training.history import History

CHECKPOINT = "resume.safetensors"
MIN_SECONDS_APART = 5.0
SHARE_OF_TIME = 0.02

State = dict[str, dict[str, Tensor]]


class Checkpoints:
    """When they are written depends on the clock, but what a run computes does not."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / CHECKPOINT
        self._next = time.monotonic() + MIN_SECONDS_APART

    def due(self) -> bool:
        return time.monotonic() >= self._next

    def write(self, history: History, state: State) -> None:
        start = time.monotonic()
        flat = {f"{part}/{key}": value for part in state for key, value in state[part].items()}
        self._path.parent.mkdir(exist_ok=True)
        write_atomically(self._path, serialise(flat, {"history": history.model_dump_json()}))
        write_atomically(self._path.with_name(LOG), history.as_csv())
        end = time.monotonic()
        self._next = end + max(MIN_SECONDS_APART, (end - start) / SHARE_OF_TIME)

    def read(self) -> tuple[History, State]:
        if not self._path.exists():
            return History(), {}
        state: State = defaultdict(dict)
        try:
            with safe_open(self._path, "pt") as file:
                history = History.model_validate_json(file.metadata()["history"])
                for name in file.keys():  # noqa: SIM118
                    part, key = name.split("/", 1)
                    state[part][key] = file.get_tensor(name).clone()
        except (SafetensorError, ValueError, KeyError, TypeError):
            note(f"{self._path} is damaged, so training starts again.")
            return History(), {}
        return history, state
