import pytest
import torch

from figureground.training.history import Collapsed
from figureground.training.loop import fit
from figureground.training.together import batched_with, fit_together
from figureground.workflows.train import plan_training


def job_of(seed, device, **options):
    options = {"model": "mlp", "steps": 120, "train_size": 200, "graded_p_co": []} | options
    return plan_training("synthetic", options | {"seed": seed, "noise": seed / 10}, device)[0]


def test_each_member_is_the_model_that_the_loop_trains(device, tmp_path):
    jobs = [job_of(seed, device, lr=0.3) for seed in range(8)]
    outcomes = dict(fit_together(jobs))
    restarted = [number for number, outcome in outcomes.items() if outcome.history.restart]
    assert restarted or device.type != "cpu", "no member met a restart"
    for number in {0, *restarted[:1]}:
        (tmp_path / str(number)).mkdir()
        alone = fit(jobs[number], tmp_path / str(number))
        assert alone.history.restart == outcomes[number].history.restart
        torch.testing.assert_close(
            outcomes[number].network.state_dict(), alone.network.state_dict(), atol=1e-3, rtol=0
        )
        assert outcomes[number].accuracy == pytest.approx(alone.accuracy, abs=0.003)


def test_a_member_does_not_depend_on_the_others():
    jobs = [job_of(seed, torch.device("cpu")) for seed in range(5)]
    among_all, among_two = dict(fit_together(jobs))[4], dict(fit_together(jobs[3:]))[1]
    assert among_all.accuracy == among_two.accuracy
    torch.testing.assert_close(among_all.network.state_dict(), among_two.network.state_dict())


def test_a_failing_member_is_left_to_the_loop(tmp_path):
    job = job_of(0, torch.device("cpu"), lr=50.0, restarts=1)
    assert not list(fit_together([job]))
    with pytest.raises(Collapsed):
        fit(job, tmp_path)


def test_only_full_batch_perceptrons_are_batched():
    cpu = torch.device("cpu")
    assert batched_with(job_of(0, cpu)) == batched_with(job_of(1, cpu)) is not None
    assert batched_with(job_of(0, cpu)) != batched_with(job_of(0, cpu, lr=0.2))
    assert batched_with(job_of(0, cpu, batch_size=50)) is None
