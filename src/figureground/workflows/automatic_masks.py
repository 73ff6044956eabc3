"""Masks made in passing, and what an audit may conclude from them."""

from dataclasses import replace

import torch

from figureground.core.devices import choose_device, has_bf16
from figureground.core.progress import note
from figureground.data.example import Data
from figureground.masking.makers import Maker
from figureground.masking.masked import make_masks, scores_of
from figureground.measure.result import Audit, Judged
from figureground.measure.verdict import MOST_FAULTY_MASKS, UNSOUND, VERDICTS

CAUSE = "misplaced_masks"


def outliner(device: str | torch.device | None, batch_size: int | None = None) -> Maker:
    from figureground.masking.outliner import Outliner

    place = choose_device(device)
    return Outliner(place, has_bf16(place), batch_size)


def with_masks(
    data: Data, device: str | torch.device | None = None, option: str = "--masks"
) -> Data:
    """The data itself if it has masks; else with automatic ones, and a note that says so."""
    if data.has_masks:
        return data
    maker = outliner(device)
    note(f"Making object masks for {data.name}, once: they are cached. {option} DIR gives yours.")
    masked = make_masks(data, maker)
    scores = [score for _, score in scores_of(masked)]
    doubtful, guided = sum(s.doubtful for s in scores), sum(s.guided for s in scores)
    how = "by DINOv2 and SAM 2.1, which take the most prominent object without seeing the label"
    if guided:
        how = f"by SAM 2.1, {guided} of them from the data's own boxes or masks"
    remark = (
        f"The masks are automatic, {how}. {doubtful} of {len(scores)} are doubtful; "
        "`figureground masks DATA` shows them."
    )
    return replace(masked, notes=[*masked.notes, remark])


def doubt_verdicts(audit: Audit, data: Data) -> None:
    """Make the verdict inconclusive, overall or for a class, where too many masks are doubtful.

    A mask that takes in the scene hides reliance, and one that misses the object invents it.
    """
    by_class: dict[str, list[bool]] = {}
    for record, score in scores_of(data):
        by_class.setdefault(data.classes[record.label], []).append(score.doubtful)
    overall = _objection([doubt for doubts in by_class.values() for doubt in doubts])
    _overrule(audit, overall)
    for name, judged in audit.per_class.items():
        _overrule(judged, overall or _objection(by_class.get(name, [])))


def _objection(doubts: list[bool]) -> str | None:
    if sum(doubts) <= MOST_FAULTY_MASKS * len(doubts):
        return None
    return (
        f"{sum(doubts)} of {len(doubts)} automatic masks are doubtful, so the swaps may not "
        "separate object from background. Write them with `figureground masks`, check and correct "
        "them, and give their folder as --masks."
    )


def _overrule(judged: Judged, why: str | None) -> None:
    if why and judged.verdict != "broken" and judged.cause not in UNSOUND:
        judged.verdict, judged.cause, judged.why = VERDICTS[CAUSE], CAUSE, why
        judged.images_to_settle = None
