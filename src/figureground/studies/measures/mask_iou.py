"""How near a model's pseudo-masks were to the true ones."""

from figureground.masking.proposed_split import ProposedSplit
from figureground.studies.measures import Measured, Trained


def measure(trained: Trained) -> Measured:
    settings = trained.record.settings["method"]
    if not settings.get("pseudo_masks"):
        return {}
    split = trained.benchmark.splits["train"].to(trained.device)
    return {"mask_iou": ProposedSplit(split, settings["proposal_points"]).mean_iou}
