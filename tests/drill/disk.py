"""A disk in memory, so that filling it harms nothing else."""

import errno
import shutil
import subprocess
from contextlib import contextmanager

ROOMY = 64 << 30  # only what is written takes memory
MARGIN = 4 << 20


class Disk:
    """A plain folder where mounting is not allowed, and then it cannot be filled."""

    def __init__(self, folder):
        self.folder = folder

    def __enter__(self):
        self.folder.mkdir()
        command = ["mount", "-t", "tmpfs", "-o", f"size={ROOMY}", "tmpfs", self.folder]
        self.is_mounted = subprocess.run(command, capture_output=True).returncode == 0
        return self

    def __exit__(self, *_):
        if self.is_mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)

    @contextmanager
    def full(self):
        """Yields a function that takes whatever room has been freed since."""
        self._resize(shutil.disk_usage(self.folder).used + MARGIN)
        filler = self.folder / "filler"

        def top_up():
            try:
                while True:
                    file.write(bytes(4096))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

        try:
            with filler.open("wb", buffering=0) as file:
                top_up()
                yield top_up
        finally:
            filler.unlink()
            self._resize(ROOMY)

    def _resize(self, size):
        assert self.folder.is_mount()
        subprocess.run(["mount", "-o", f"remount,size={size}", self.folder], check=True)
