"""figureground train scene-object --method examples/custom_method.py:SpectralDecoupling"""

from torch.nn.functional import cross_entropy

from figureground.methods import Method, MethodSettings


class SpectralDecoupling(Method):
    """Cross-entropy, plus a penalty on large logits."""

    class Settings(MethodSettings):
        penalty: float = 0.01  # --set penalty=0.1

    def loss(self, model, batch):
        logits = model(batch.images)
        return cross_entropy(logits, batch.labels) + self.settings.penalty * logits.square().mean()
