import zlib

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def pictures(tmp_path):
    """Write 60 x 40 pictures of noise, which look alike only when given the same scene."""

    def write(*names, scene=None):
        for name in names:
            random = np.random.default_rng(zlib.crc32((scene or name).encode()))
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(random.integers(256, size=(40, 60, 3), dtype="uint8")).save(
                tmp_path / name
            )
        return tmp_path

    return write


@pytest.fixture
def sheet(tmp_path):
    def write(text, name="labels.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write
