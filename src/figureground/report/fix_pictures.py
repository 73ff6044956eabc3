"""What a model that ignores colour is shown, and what it sees."""

import numpy as np

from figureground.imaging.colour import one_hue
from figureground.measure.conditions import Editor
from figureground.measure.outcomes import Outcomes
from figureground.report.gallery import Case, Picture, data_uri

CLASSES = 4


def draw_views(editor: Editor, outcomes: Outcomes, classes: list[str]) -> list[Case]:
    """For a few classes, an image untouched, recoloured, and without its hue."""
    cases = []
    for row in np.unique(outcomes.labels, return_index=True)[1][:CLASSES]:
        edits = editor.edit(outcomes.plan, np.array([row]), ("original", "recoloured"))
        shown = {condition: images for condition, _, images in edits}
        if "recoloured" in shown:
            views = {"Untouched": shown["original"], "Recoloured": shown["recoloured"]}
            views["What the repair reads"] = one_hue(shown["recoloured"])
            pictures = [Picture(data_uri(view[0]), detail=title) for title, view in views.items()]
            record = editor.frames.records[row]
            cases.append(Case(record.name, classes[record.label], pictures))
    return cases
