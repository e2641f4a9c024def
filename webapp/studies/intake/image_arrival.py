"""Capsule frames that come as single images: wait for the last before scoring any."""

from datetime import timedelta

from django.utils import timezone

from clearlumen.recordings import SENT_RECORDING_KINDS
from dicom_node.objects.image_series import FEWEST_BESIDE_A_RECORDING, FEWEST_BESIDE_CAPSULE_FRAMES
from ml.findings import Procedure
from webapp.studies.models import Study

SHORTEST_QUIET = timedelta(seconds=10)
LONGEST_QUIET = timedelta(minutes=5)
BOOKED_AHEAD = timedelta(seconds=1)  # see image_runs


def quiet_spell(study: Study) -> timedelta:
    """It grows with the transfer, so that a sender that keeps pausing causes few analyses."""
    return min(max(SHORTEST_QUIET, (timezone.now() - study.received_at) / 10), LONGEST_QUIET)


def images_may_count(study: Study) -> bool:
    """Asked for every image, so it never reads more than a fixed number of rows."""
    is_colonoscopy = study.procedure == Procedure.COLONOSCOPY
    fewest = FEWEST_BESIDE_A_RECORDING if is_colonoscopy else FEWEST_BESIDE_CAPSULE_FRAMES
    kinds = study.instances.values_list("kind", flat=True)[:fewest]
    return len(kinds) == fewest or set(kinds).isdisjoint(SENT_RECORDING_KINDS)
