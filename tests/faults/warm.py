"""Imported once by the process that the commands are forked from, to pay for what they share."""

import gc
from importlib import import_module

import torch
from PIL import Image
from planted import small_cnn

from figureground.report.page import _environment

for module in "faults.staging", "pytest", "sklearn.model_selection", "scipy.stats":
    import_module(module)
for workflow in "fix", "make", "masks", "study":
    import_module(f"figureground.workflows.{workflow}")
Image.init()
for template in _environment().list_templates():
    _environment().get_template(template)

torch.set_num_threads(1)  # threads do not survive a fork
torch.export.export(small_cnn().eval(), (torch.zeros(2, 3, 8, 8),)).run_decompositions({})
gc.freeze()  # or collecting would copy all the memory that a fork shares
