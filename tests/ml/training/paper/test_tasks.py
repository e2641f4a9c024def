from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from ml.anatomy import Site
from ml.findings import Procedure
from ml.training.examples import ExampleStore
from ml.training.paper import capsule, colonoscopy
from ml.training.paper.task import Window


def of(procedure, frames):
    return [frame for frame in frames if frame.procedure is procedure]


def is_yellow(pixels):
    return pixels[..., 1] > 1.6 * pixels[..., 2]


def test_patch_loss_sees_the_labelled_patches_alone(frames, tmp_path):
    task = capsule.Segmentation(ExampleStore(tmp_path, of(Procedure.CAPSULE, frames)))
    case = task.training[1]
    batch = {name: torch.from_numpy(values)[None] for name, values in task.arrays(case).items()}
    logits = torch.zeros(1, 256, 256, requires_grad=True)

    task.loss(logits, batch).backward()

    expected = torch.zeros(256, 256)
    expected[32:96, 32:96], expected[160:224, 160:224] = -1, 1
    assert torch.equal(logits.grad[0].sign(), expected)
    assert case.windows == (Window(32, 32, True), Window(160, 160, False))


def test_labels_move_with_an_augmented_capsule_picture(frames, tmp_path):
    task = capsule.Segmentation(ExampleStore(tmp_path, of(Procedure.CAPSULE, frames)))
    places = set()
    for seed in range(12):
        arrays = task.augmented(task.training[1], np.random.default_rng(seed))
        labelled = arrays["labelled"] > 0
        assert np.array_equal(is_yellow(arrays["pictures"])[labelled], arrays["dirty"][labelled])
        places.add(arrays["dirty"].argmax())
    assert len(places) > 2


def test_an_outline_gives_patches_by_the_half_rule(frames, tmp_path):
    outline = np.zeros((128, 128), bool)
    outline[:32, :52] = outline[96:, :12] = True
    Image.fromarray(outline).save(tmp_path / "mask.png")
    frame = replace(frames[0], patches=(), mask=tmp_path / "mask.png")

    windows = capsule.labelled_windows(ExampleStore(tmp_path, [frame]), 0)

    assert len(windows) == 16
    assert [(each.top, each.left) for each in windows if each.dirty] == [(0, 0), (0, 64)]


def test_rare_unusable_frames_weigh_as_much_as_the_rest(frames, tmp_path):
    usable, unusable = frames[1], frames[4]
    task = colonoscopy.FrameSelection(ExampleStore(tmp_path, [usable] * 9 + [unusable]))
    random = np.random.default_rng(0)
    common, rare = (task.augmented(task.training[n], random)["weight"] for n in (0, 9))
    task.augmented = lambda case, random: case.label

    share_usable = np.mean([task.draw(random) for _ in range(4000)])

    assert share_usable * common == pytest.approx(0.5, abs=0.04)
    assert (1 - share_usable) * rare == pytest.approx(0.5, abs=0.04)


def test_the_stomach_is_invalid_and_teaches_no_score(frames):
    frame = replace(frames[2], usable=True, site=Site.UPPER_GI)
    assert colonoscopy.FrameSelection.case_of(0, frame).answers == (False,)
    assert colonoscopy.Scoring.case_of(0, frame) is None
