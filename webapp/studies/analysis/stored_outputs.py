"""Each recording's per-frame outputs, kept as soon as they exist. A late one then costs itself."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

from django.db import transaction

from ml.findings import BundleIdentity
from ml.pipeline import RecordingOutputs
from webapp.storage import StagedFiles, open_object
from webapp.storage.erasure import Erasure
from webapp.studies.models import Instance

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredOutputs:
    instances: Mapping[Path, Instance]
    bundle: BundleIdentity

    def load(self, path: Path) -> RecordingOutputs | None:
        instance = self.instances[path]
        if not instance.outputs_file:
            return None
        try:
            with open_object(instance.outputs_file.name) as file:
                return RecordingOutputs.from_bytes(file.read(), self.bundle)
        except (FileNotFoundError, BadZipFile, EOFError, ValueError):
            logger.warning("The outputs of %s are lost, so it is analysed again", instance)
            return None

    def save(self, path: Path, outputs: RecordingOutputs) -> None:
        instance = self.instances[path]
        former = instance.outputs_file.name or ""
        with StagedFiles("outputs") as staged:
            name = staged.add_bytes(outputs.to_bytes(self.bundle), ".npz")
            with transaction.atomic(durable=True):
                unchanged = Instance.objects.filter(pk=instance.pk, outputs_file=former)
                if not unchanged.exclude(file="").update(outputs_file=name):
                    return
                if former:
                    Erasure.objects.create(name=former)
            staged.confirm()
