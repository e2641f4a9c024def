import pytest

from webapp.server.children import BESIDE_GPUS, analysis_specs, choose_gpus

INSTALLED = ["GPU-a", "GPU-b", "GPU-c"]


@pytest.mark.parametrize(
    ("visible", "chosen"),
    [
        (None, INSTALLED),
        ("", []),
        ("-1", []),
        ("2, 0", ["2", "0"]),
        ("0,7,1", ["0"]),
        ("GPU-b,MIG-x", ["GPU-b", "MIG-x"]),
    ],
)
def test_the_visible_gpus(visible, chosen):
    assert choose_gpus(INSTALLED, visible) == chosen


def test_each_gpu_gets_one_worker_and_cpu_workers_come_beside_them():
    on_gpus = [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in INSTALLED]
    for asked, more in [(None, []), (1, [{"CLEARLUMEN_DEVICE": "cpu", BESIDE_GPUS: "1"}])]:
        specs = analysis_specs(INSTALLED, asked, [0, 1])
        assert [dict(spec.variables) for spec in specs] == on_gpus + more


@pytest.mark.parametrize(
    ("asked", "cores", "shares"),
    [
        (None, [0, 1], [(0, 1)]),
        (2, [2, 3, 4, 5, 6], [(2, 3), (4, 5, 6)]),
        (3, [0, 1], [(0,), (0,), (1,)]),
        (2, [], [(), ()]),
    ],
)
def test_cpu_workers_divide_the_cores(asked, cores, shares):
    assert [spec.cores for spec in analysis_specs([], asked, cores)] == shares
