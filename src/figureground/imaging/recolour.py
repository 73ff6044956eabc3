"""Giving an object another colour while its shading and surface detail stay."""

import torch
import torch.nn.functional as F
from torch import Tensor

DETAIL_KEPT = 0.25  # of each pixel's distance in (a, b) from the object's median
_KNEE = 6 / 29
# Linear sRGB to XYZ as shares of the D65 white, and the cube roots of those to CIELAB.
_XYZ = torch.tensor(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_XYZ /= _XYZ.sum(1, keepdim=True)
_LAB = torch.tensor([[0.0, 116, 0], [500, -500, 0], [0, 200, -200]])


def _mixed(matrix: Tensor, images: Tensor) -> Tensor:
    with torch.autocast(images.device.type, enabled=False):
        return (matrix.to(images) @ images.flatten(2)).view(images.shape)


def to_lab(images: Tensor) -> Tensor:
    """CIELAB of sRGB images in [0, 1], N×3×H×W."""
    linear = torch.where(images > 0.04045, ((images + 0.055) / 1.055) ** 2.4, images / 12.92)
    xyz = _mixed(_XYZ, linear)
    roots = torch.where(xyz > _KNEE**3, xyz ** (1 / 3), xyz / (3 * _KNEE**2) + 4 / 29)
    return _mixed(_LAB, roots - 4 / 29)


def from_lab(lab: Tensor) -> Tensor:
    """Colours outside sRGB are clipped."""
    roots = _mixed(_LAB.inverse(), lab) + 4 / 29
    xyz = torch.where(roots > _KNEE, roots**3, (roots - 4 / 29) * (3 * _KNEE**2))
    linear = _mixed(_XYZ.inverse(), xyz).clamp_(0, 1)
    return torch.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)


def recolour(images: Tensor, masks: Tensor, medians: Tensor, goals: Tensor) -> Tensor:
    """Move each object's CIELAB median (N×3) to its goal. The mask is feathered by a pixel."""
    kept = images.new_tensor([1, DETAIL_KEPT, DETAIL_KEPT])
    lab = to_lab(images) * kept[:, None, None] + (goals - kept * medians)[..., None, None]
    feathered = F.avg_pool2d(masks, 3, stride=1, padding=1, count_include_pad=False)
    return torch.lerp(images, from_lab(lab), feathered)
