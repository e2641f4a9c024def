"""Objects from a peer: pushed, or in answer to a pull. A C-MOVE's come just as pushed ones do."""

from datetime import timedelta
from pathlib import Path

from django.db import connection
from django.db.models import F
from django.utils import timezone

from dicom_node.objects.header import Header
from dicom_node.services.receiving import ReceivedObject
from webapp.peers.contact import our_title
from webapp.peers.models import Peer
from webapp.peers.options import PullBy
from webapp.pulls.models import PulledStudy
from webapp.studies.intake import Sender, receive
from webapp.studies.models import Origin, Study

EXPECTED_FOR = timedelta(days=1)  # an archive may go on sending after we have stopped waiting


def receive_from_peer(received: ReceivedObject, peer: Peer) -> Study | None:
    """Returns the study if the object was pushed."""
    path, header, address = received.path, received.header, received.caller.address
    if wanted := _asked_for(received):
        receive_pulled(wanted, path, header, peer.ae_title, address)
        return None
    sender = Sender(peer.ae_title, address, Origin.PUSHED, peer)
    return receive(path, header, sender, is_synced=True)


def _asked_for(received: ReceivedObject) -> PulledStudy | None:
    uid = received.header.study_uid
    with connection.cursor() as cursor:  # asked for every image, so without the ORM's overhead
        cursor.execute("SELECT 1 FROM pulls_pulledstudy WHERE uid = %s LIMIT 1", [uid])
        if not cursor.fetchone():
            return None
    asked = PulledStudy.objects.filter(
        uid=uid, asked_at__gte=timezone.now() - EXPECTED_FOR, pull__peer__pull_by=PullBy.MOVE
    )
    if received.moved_for != our_title():  # not every archive says whose C-MOVE it answers
        asked = asked.exclude(state=PulledStudy.State.FETCHED)
    return asked.select_related("pull__peer").order_by("asked_at").last()


def receive_pulled(
    wanted: PulledStudy, path: Path, header: Header, sender: str, address: str
) -> None:
    # Asking an archive for a study that was pushed must not make it a recipient of its results.
    was_pushed = Study.objects.filter(uid=header.study_uid, origin=Origin.PUSHED).exists()
    source = None if was_pushed else wanted.pull.peer
    receive(path, header, Sender(sender, address, Origin.PULLED, source), is_synced=True)
    PulledStudy.objects.filter(pk=wanted.pk).update(arrived=F("arrived") + 1)
