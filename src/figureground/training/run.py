"""A job's run folder: started, resumed or found finished."""

import hashlib
import json
import os
import platform
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from figureground.core.cache import key_of
from figureground.core.files import AnyPath
from figureground.core.folders import claimed, is_free
from figureground.core.progress import note
from figureground.core.version import VERSION
from figureground.data.preprocess import Preprocess
from figureground.methods.lookup import code_digest, find_method
from figureground.methods.pairs import PairMethod
from figureground.models.dial import find_dial
from figureground.models.run_folder import LOG, RECORD, RunRecord, read_record, write_run
from figureground.training.checkpoint import CHECKPOINT
from figureground.training.frozen import fit_frozen
from figureground.training.history import TrainingFailed
from figureground.training.loop import Job, Outcome, fit

Fit = Callable[[Job, Path], Outcome]


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run. It stands for its folder wherever a path or a MODEL is wanted."""

    folder: Path
    record: RunRecord

    @property
    def results(self) -> dict[str, Any]:
        """`accuracy` by split, `selected_step` and `restarts`; with attributes, `pairs` too."""
        return self.record.results

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def _title(self) -> str:
        return (
            f"{self.record.network.name} trained with {self.record.method} on "
            f"{self.record.data['name']}; weights of step {self.results['selected_step']} "
            f"of {self.record.settings['steps']}"
            + (f"; context {self.results['context']:g}" if "context" in self.results else "")
        )

    def _remarks(self) -> list[str]:
        lines = []
        if pairs := self.results.get("pairs"):
            names = (name for name in ("seen", "unseen", "harmonic_mean") if name in pairs)
            shown = (f"{name.replace('_', ' ')} {pairs[name]:.1%}" for name in names)
            lines.append(f"Attribute and object both right, on test pairs: {', '.join(shown)}.")
        for label, weights in self.results.get("association", {}).items():
            ranked = sorted(weights, key=weights.get, reverse=True)
            mixture = ", ".join(f"{factor} {weights[factor]:.2f}" for factor in ranked)
            lines.append(f"The {label} is read from {mixture}.")
        return [*lines, *self.record.notes]

    def __repr__(self) -> str:
        scores = self.results["accuracy"]
        width = max(map(len, scores))
        rows = (f"  {split:<{width}}  {value:6.1%}" for split, value in scores.items())
        return "\n".join([self._title(), *rows, *self._remarks(), f"Run folder: {self.folder}"])

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{escape(split)}</td><td>{value:.1%}</td></tr>"
            for split, value in self.results["accuracy"].items()
        )
        notes = "".join(f"<p>{escape(text)}</p>" for text in self._remarks())
        return (
            f"<p><b>{escape(self._title())}</b></p>"
            f"<table><tr><th>Split</th><th>Accuracy</th></tr>{rows}</table>{notes}"
            f"<p>Run folder: <code>{escape(str(self.folder))}</code></p>"
        )


def _planned_record(job: Job, preprocess: Preprocess) -> RunRecord:
    """All that is known beforehand, which is also what tells this job from any other."""
    data, (name, _) = job.benchmark, find_method(job.method)
    left_out = [f"{len(data.skipped)} files were skipped; see {RECORD}."] if data.skipped else []
    return RunRecord(
        method=name,
        seed=job.settings.seed,
        classes=data.classes,
        network=job.architecture,
        preprocess=preprocess,
        usual_backgrounds=data.usual_backgrounds,
        settings=job.settings.model_dump(mode="json", exclude_none=True)
        | ({} if job.words is None else {"words": key_of(job.words.vectors)})
        | {
            "device": job.device.type,
            "method": job.method_settings.model_dump(mode="json"),
            "method_code": code_digest(job.method),
        },
        data={
            "name": data.name,
            "hash": data.digest,
            "images": {split: len(rows) for split, rows in data.splits.items()},
            "environments": len(job.environment_rows()),
            "settings": data.settings,
            "skipped": [asdict(each) for each in data.skipped],
        },
        notes=[*data.notes, *([job.words.note] if job.words else []), *left_out],
    )


def _identity(record: RunRecord, version: str = VERSION) -> str:
    parts = version, record.method, record.settings, record.data["hash"], asdict(record.preprocess)
    return json.dumps([*parts, record.classes, record.network.model_dump()], sort_keys=True)


def job_key(job: Job, preprocess: Preprocess) -> str:
    """A short name for the job's settings and data, the same on every device and version."""
    record = _planned_record(job, preprocess)
    del record.settings["device"]
    return hashlib.sha256(_identity(record, version="").encode()).hexdigest()[:16]


def holds_another_job(folder: Path, job: Job, preprocess: Preprocess) -> bool:
    return not is_free(folder, _identity(_planned_record(job, preprocess)))


def _fit(job: Job, folder: Path) -> Outcome:
    return fit_frozen(job, folder) if issubclass(job.method, PairMethod) else fit(job, folder)


def run_job(job: Job, preprocess: Preprocess, out: AnyPath | None, fit: Fit = _fit) -> Run:
    record = _planned_record(job, preprocess)
    identity = _identity(record)
    words = re.findall(r"\w+", f"{record.data['name']} {record.method} {job.settings.model}")
    with claimed(out, identity, default=f"runs/{'-'.join(words)[-100:]}") as folder:
        if (folder / RECORD).exists():
            note(f"{folder} already holds this run.")
        else:
            try:
                _train(job, record, folder, fit)
            except TrainingFailed:
                _remove(folder, LOG, CHECKPOINT)  # the remedy is another job, which needs it free
                raise
        _remove(folder, CHECKPOINT)
        return Run(folder, read_record(folder))


def _train(job: Job, record: RunRecord, folder: Path, fit: Fit) -> None:
    outcome = fit(job, folder)
    assert outcome.history.selected is not None
    libraries = {name: version(name) for name in ("torch", "numpy", "timm")}
    known_afterwards: dict[str, dict[str, Any]] = {
        "execution": asdict(outcome.execution) | {"threads": torch.get_num_threads()},
        "versions": {"figureground": VERSION, "python": platform.python_version(), **libraries},
        "results": {
            "accuracy": outcome.accuracy,
            "selected_step": outcome.history.selected.step,
            "restarts": outcome.history.restart,
            **outcome.results,
        },
    }
    if dial := find_dial(outcome.network):
        known_afterwards["results"]["context"] = round(float(dial.context), 6)
    weights = outcome.network.state_dict()
    write_run(folder, record.model_copy(update=known_afterwards), weights, outcome.history.as_csv())


def _remove(folder: Path, *names: str) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)
