"""Everything that decides a run's weights, and its defaults for each network and scale."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from figureground.core.errors import InputError
from figureground.data.batches import Benchmark
from figureground.models.networks import timm_name

Share = Annotated[float, Field(ge=0, lt=1)]
Typed = TypeVar("Typed", bound=BaseModel)
MAX_FULL_BATCH = 1000
RATES = {
    "sgd": {"lr": 0.1, "weight_decay": 1e-4},
    "adam": {"lr": 1e-3, "weight_decay": 0.0},
    "adamw": {"lr": 3e-4, "weight_decay": 0.05},
    "muon": {"lr": 0.04, "weight_decay": 0.1},
}


class Settings(BaseModel):
    """The defaults here are the paper's. Warm-ups and milestones are shares of `steps`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: str = "quick"
    pretrained: bool = True  # timm's networks only
    seed: int = 0
    scale: Literal["quick", "paper"] = "quick"
    steps: int = Field(4000, ge=1, le=10_000_000)
    batch_size: int = Field(128, ge=2)  # all environments together

    optimiser: Literal["sgd", "adam", "adamw", "muon"] = "sgd"  # adam adds decay to gradients
    lr: float = Field(0.1, gt=0)
    momentum: Share = 0.9
    weight_decay: float = Field(1e-4, ge=0)
    decay: Literal["step", "linear", "cosine"] = "step"
    milestones: tuple[Share, ...] = (1500 / 4000, 3000 / 4000)  # where "step" divides by ten
    lr_warm_up: Share = 0.0

    val_share: float = Field(0.15, gt=0, lt=1)  # held out where the data has no validation split
    validations: int = Field(8, ge=1)  # spread evenly over the run
    select: Literal["best", "loss", "last"] = "best"  # by validation accuracy, or loss
    patience: int | None = Field(None, ge=1)  # stop after this many validations with no new best
    ties: Literal["earliest", "latest"] = "earliest"
    restarts: int = Field(0, ge=0)  # fresh initialisations to try after a collapse

    precision: Literal["auto", "bf16", "fp32"] = "auto"
    compile: bool | Literal["auto"] = "auto"
    cuda_graphs: bool = True

    def completed_for(self, benchmark: Benchmark) -> "Settings":
        """Fill in what was not given, from the network, the scale and the data."""
        defaults = _defaults(self, benchmark)
        defaults["batch_size"] = max(2, min(defaults["batch_size"], len(benchmark.splits["train"])))
        if self.scale == "quick":
            # A small validation split is soon all right, long before the rate has decayed.
            defaults["ties"] = "latest"
        given = self.model_dump(exclude_unset=True)
        usual = defaults.get("optimiser", "sgd")
        chosen = given.get("optimiser", usual)
        # One optimiser's rates would ruin another.
        defaults = RATES[chosen] | defaults if chosen == usual else defaults | RATES[chosen]
        completed = Settings(**defaults | given)
        if "validations" in completed.model_fields_set:
            return completed
        images = completed.steps * completed.batch_size
        if self.scale == "paper":  # one an epoch
            count = round(images / len(benchmark.splits["train"]))
        else:  # never more images validated than trained on
            count = min(completed.validations, images // len(benchmark.splits["val"]))
        return completed.model_copy(update={"validations": max(1, count)})


def _defaults(given: Settings, benchmark: Benchmark) -> dict[str, Any]:
    paper = given.scale == "paper"
    if given.model == "mlp":
        schedule = {"steps": 750, "milestones": (1 / 3, 2 / 3), "momentum": 0, "weight_decay": 0}
        selection = {"select": "last", "validations": 8, "restarts": 5}
        return schedule | selection | {"batch_size": MAX_FULL_BATCH, "precision": "fp32"}
    if timm_name(given.model):
        length = {"batch_size": 128} if paper else {"steps": 300, "batch_size": 32}
        rate = {"lr": 1e-4} if given.pretrained and given.model == "swin-t" else {}
        return length | rate | {"optimiser": "adamw", "decay": "cosine", "lr_warm_up": 200 / 4000}
    if paper:
        return {"batch_size": 256 if benchmark.name == "color-object" else 128}
    if given.model == "quick":
        schedule = {"decay": "linear", "lr_warm_up": 0.1, "steps": 2000, "batch_size": 64}
        return schedule | {"optimiser": "muon"}
    return {"steps": 1000, "batch_size": 128}


def checked(kind: type[Typed], values: dict[str, Any], owner: str) -> Typed:
    """`values` as typed settings, or a message that names the wrong one and says why."""
    try:
        return kind(**values)
    except ValidationError as error:
        first = error.errors()[0]
        name = first["loc"][0] if first["loc"] else "a setting"
        raise InputError(
            f"{owner} cannot use {name} = {first['input']!r}: {first['msg']}."
        ) from error
