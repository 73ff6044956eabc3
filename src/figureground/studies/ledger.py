"""A job on disk: its run folder, and one file for each measure. A file that exists is whole."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from figureground.core.errors import InputError
from figureground.core.files import cache_folder, write_atomically
from figureground.measure.comparison import TRADE_OFF
from figureground.models.run_folder import LOG, RECORD, WEIGHTS, read_record
from figureground.studies.measures import Measured

RUN = "model"
COLUMN_OF_SPLIT = {"val": "validation", "test": "original"}

Files = dict[str, bytes]  # by path in the job's folder


@dataclass(frozen=True)
class JobFolder:
    path: Path
    measures: list[str]
    scale: str  # measures differ with it

    @property
    def run(self) -> Path:
        return self.path / RUN

    def _file_of(self, measure: str) -> str:
        return f"{measure}-{self.scale}.safetensors"

    def _names(self) -> list[str]:
        """In an order in which any first part of them is a consistent job."""
        run = [f"{RUN}/{name}" for name in (WEIGHTS, LOG, RECORD)]
        return [*run, *map(self._file_of, self.measures)]

    def trained(self) -> bool:
        return (self.run / RECORD).is_file()

    def missing_measures(self) -> list[str]:
        return [name for name in self.measures if not (self.path / self._file_of(name)).is_file()]

    def finished(self) -> bool:
        return self.trained() and not self.missing_measures()

    def forget_orphans(self) -> None:
        """Measures outlive a deleted model, and must not be taken for its successor's."""
        if not self.trained():
            for path in self.path.glob("*.safetensors"):
                path.unlink()

    def write_measure(self, name: str, measured: Measured) -> None:
        arrays = {
            column: np.array(np.nan if value is None else value, order="C")
            for column, value in measured.items()
        }
        write_atomically(self.path / self._file_of(name), save(arrays))

    def files(self) -> Files:
        names = self._names() if self.trained() else []
        paths = {name: self.path / name for name in names}
        return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}

    def receive(self, files: Files) -> None:
        """Add what another copy of this job has. Only the names that a job has are taken."""
        record = f"{RUN}/{RECORD}"
        if self.trained() and files.get(record) != (self.path / record).read_bytes():
            return  # its measures are of other weights
        for name in self._names():
            if name in files and not (self.trained() and (self.path / name).is_file()):
                self.run.mkdir(parents=True, exist_ok=True)
                write_atomically(self.path / name, files[name])

    def _signpost(self) -> Path:
        return cache_folder() / "jobs" / self.path.name

    def announce(self) -> None:
        """Let other studies on this machine find the job."""
        with suppress(OSError):  # a full cache only costs them the training
            self._signpost().parent.mkdir(exist_ok=True)
            write_atomically(self._signpost(), os.fsencode(self.path.resolve()))

    def borrow(self) -> None:
        """Copy what another study has done of this job."""
        if self._signpost().is_file():
            other = Path(os.fsdecode(self._signpost().read_bytes()))
            self.receive(JobFolder(other, self.measures, self.scale).files())

    def read(self) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        """The job's numbers and arrays so far."""
        if not self.trained():
            return {}, {}
        values, arrays = self._training_results(), {}
        missing = self.missing_measures()
        for measure in self.measures:
            if measure not in missing:
                for name, array in sorted(self._read_measure(measure).items()):
                    if array.ndim:
                        arrays[name] = array
                    elif np.isfinite(array):
                        values[name] = float(array)
        if all(name in values for name in TRADE_OFF):
            values["average"] = sum(values[name] for name in TRADE_OFF) / 2
        return values, arrays

    def _training_results(self) -> dict[str, float]:
        record = read_record(self.run)
        results = record.results
        values = {
            COLUMN_OF_SPLIT.get(split, split): value for split, value in results["accuracy"].items()
        }
        others = results.get("pairs", {}) | results
        values |= {name: value for name, value in others.items() if isinstance(value, int | float)}
        for label, weights in results.get("association", {}).items():
            values |= {f"{label}_from_{factor}": weight for factor, weight in weights.items()}
        return values | {
            "train_images": record.data["images"]["train"],
            "steps": record.settings["steps"],
        }

    def _read_measure(self, measure: str) -> dict[str, np.ndarray]:
        path = self.path / self._file_of(measure)
        try:
            return load(path.read_bytes())
        except SafetensorError as error:
            raise InputError(f"{path} is damaged. Delete it, and run the study again.") from error
