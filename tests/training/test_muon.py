import torch

from figureground.training import muon


def test_steps_match_pytorchs_muon_on_the_flattened_kernel(device):
    torch.manual_seed(0)
    kernel = torch.randn(8, 4, 3, 3, device=device).contiguous(memory_format=torch.channels_last)
    matrix = kernel.flatten(1).clone()
    start = matrix.clone()
    settings = {"lr": 0.1, "momentum": 0.9, "weight_decay": 0.1}
    ours = muon.Muon([kernel], dtype=torch.float32, **settings)
    theirs = torch.optim.Muon([matrix], ns_steps=muon.ITERATIONS, **settings)
    for _ in range(4):
        kernel.grad = torch.randn_like(kernel)
        matrix.grad = kernel.grad.flatten(1).clone()
        ours.step()
        theirs.step()
    # PyTorch's works in bf16.
    assert (kernel.flatten(1) - matrix).norm() < 0.03 * (matrix - start).norm()
