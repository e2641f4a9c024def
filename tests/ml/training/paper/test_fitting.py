from dataclasses import replace

import pytest
import torch

from ml.findings import Procedure
from ml.networks.catalogue import KINDS
from ml.training import loop
from ml.training.examples import ExampleStore
from ml.training.paper import capsule, colonoscopy
from ml.training.paper.fitting import fit_task, measure

pytestmark = pytest.mark.usefixtures("tiny_encoders")


def task_network(name, job):
    torch.manual_seed(0)
    procedure = Procedure.COLONOSCOPY if name in colonoscopy.LESSONS else Procedure.CAPSULE
    store = ExampleStore(job.work / "store", [f for f in job.frames if f.procedure is procedure])
    if procedure is Procedure.COLONOSCOPY:
        return KINDS["endoclean"](True).get_submodule(name), colonoscopy.LESSONS[name](store)
    task = capsule.Segmentation if name == "transunet" else capsule.PatchClassification
    return KINDS[name](True), task(store)


def weights(module):
    return torch.cat([values.flatten().float() for values in module.state_dict().values()])


@pytest.mark.parametrize("name", [*colonoscopy.LESSONS, "transunet", "noorda", "resnet50", "vit"])
def test_each_network_learns_to_tell_yellow_from_pink(name, job):
    network, task = task_network(name, job)
    task.settings = replace(task.settings, learning_rate=1e-2)

    outcome = fit_task(
        network,
        task,
        replace(job, steps=10, batch_size=2 if name == "transunet" else 4),
        is_trained=False,
    )

    assert outcome.best.loss < outcome.before.loss
    assert outcome.best.auc == 1
    assert measure(network, task, 0, 4).loss == pytest.approx(outcome.best.loss)


def test_a_frozen_encoder_keeps_its_weights_and_statistics(job):
    network, task = task_network("resnet50", job)
    encoder, head = weights(network.encoder), weights(network.head)

    fit_task(network, task, replace(job, freeze_encoder=True), is_trained=False)

    assert torch.equal(weights(network.encoder), encoder)
    assert not torch.equal(weights(network.head), head)


@pytest.mark.parametrize("is_trained", [True, False])
def test_harmful_training_is_undone_only_if_the_start_was_trained(is_trained, job, caplog):
    network, task = task_network("vit", job)
    # Training pulls the logits up, and validation wants them down.
    task.loss = lambda logits, batch: -logits.mean() if network.training else logits.mean()
    start = weights(network)

    outcome = fit_task(network, task, job, is_trained)

    assert (outcome.best.step == 0) == torch.equal(weights(network), start) == is_trained
    assert "did not lower" in caplog.text


def test_a_stopped_run_resumes_to_the_same_weights(job, monkeypatch):
    job = replace(job, steps=6)
    unbroken, task = task_network("selection", job)
    expected = fit_task(unbroken, task, job, is_trained=False)
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", -1)
    job = replace(job, work=job.work / "again")
    network, task = task_network("selection", job)
    draw, drawn = task.draw, []

    def draw_until_stopped(random):
        drawn.append(1)
        if len(drawn) == 7:
            raise KeyboardInterrupt
        return draw(random)

    task.draw = draw_until_stopped
    with pytest.raises(KeyboardInterrupt):
        fit_task(network, task, job, is_trained=False)
    resumed, _ = task_network("selection", job)
    outcome = fit_task(resumed, task, job, is_trained=False)

    assert len(drawn) == 7 + 6
    assert (outcome.before, outcome.best) == (expected.before, expected.best)
    assert torch.equal(weights(resumed), weights(unbroken))
