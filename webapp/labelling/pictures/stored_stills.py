"""Search a picture that version 0.2 stored for text, before it is shown or exported again."""

import cv2
import numpy as np
from django.db import transaction

from ml.errors import InputError
from ml.video import Image, Mask, find_text
from webapp.labelling.choosing import LEAST_INSIDE, Box
from webapp.labelling.models import Still
from webapp.labelling.retention import erase_on_commit
from webapp.storage import StagedFiles, open_object
from webapp.studies.pictures import as_jpeg


def check_still(still: Still) -> None:
    """For the worker, and for an export that meets it first. `still.file` is then fit to show."""
    if not (former := still.file.name):
        still.release()
        return
    image = _read(former)
    text = find_text(image)
    with StagedFiles("labelling") as staged:
        name = former
        if text.any():
            name = staged.add_bytes(as_jpeg(image * ~text[..., np.newaxis]), ".jpg")
        with transaction.atomic():
            is_first = Still.objects.filter(pk=still.pk, file=former).update(
                file=name, problem="", due_at=None, claimed_by=None, claimed_at=None
            )
            if is_first and name != former:
                erase_on_commit(former)
                unanswered = still.questions.filter(kind="patches", answers=None)
                boxes = unanswered.values_list("pk", "box")
                hidden = [pk for pk, box in boxes if box and _is_hidden(box, text)]
                unanswered.filter(pk__in=hidden).delete()
        if is_first:
            staged.confirm()
    still.file = Still.objects.filter(pk=still.pk).values_list("file", flat=True).first() or ""


def _read(name: str) -> Image:
    with open_object(name) as file:
        content = np.frombuffer(file.read(), np.uint8)
    if not content.size or (image := cv2.imdecode(content, cv2.IMREAD_COLOR_RGB)) is None:
        raise InputError("A stored picture is damaged.")
    return np.asarray(image, np.uint8)


def _is_hidden(box: Box, text: Mask) -> bool:
    left, top, right, bottom = box
    return bool((~text[top:bottom, left:right]).mean() < LEAST_INSIDE)
