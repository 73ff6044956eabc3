"""Training objectives, one a file, behind one protocol."""

from figureground.data.batches import Batch
from figureground.methods.augment import Augment
from figureground.methods.base import Learner, Method, MethodSettings, Task
from figureground.methods.erm import ERM
from figureground.methods.factorsrc import (
    Factor0,
    FactorSRC,
    FactorSRCCI,
    FactorSRCIL,
    FactorSRCILLA,
    FactorSRCILLAR,
)
from figureground.methods.factorsrc_views import Factor0Views, FactorSRCViews
from figureground.methods.fish import Fish
from figureground.methods.fusion import Fusion
from figureground.methods.groupdro import GroupDRO
from figureground.methods.irm import IRM
from figureground.methods.mldg import MLDG
from figureground.methods.plain import Plain, PlainSource
from figureground.methods.vrex import VREx
from figureground.methods.word_baselines import CGE, TMN, LabelEmbed

__all__ = ["METHODS", "Batch", "Learner", "Method", "MethodSettings", "Task"]

METHODS: dict[str, type[Method]] = {
    "erm": ERM,
    "irm": IRM,
    "vrex": VREx,
    "groupdro": GroupDRO,
    "fish": Fish,
    "mldg": MLDG,
    "augment": Augment,
    "fusion": Fusion,
    "factor-0": Factor0,
    "factorsrc": FactorSRC,
    "factorsrc-ci": FactorSRCCI,
    "factorsrc-il": FactorSRCIL,
    "factorsrc-il-la": FactorSRCILLA,
    "factorsrc-il-lar": FactorSRCILLAR,
    "factorsrc-views": FactorSRCViews,
    "factor-0-views": Factor0Views,
    "labelembed": LabelEmbed,
    "tmn": TMN,
    "cge": CGE,
    "plain": Plain,
    "plain-source": PlainSource,
}
