"""The PACS: its senders try each study until it is answered Success, as real ones do."""

from collections import Counter
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Event, Thread

from pydicom import dcmread
from pydicom.uid import generate_uid

from dicom_node.errors import DicomError
from dicom_node.services.stand_in import StandInPacs
from tests.webapp import recordings

DAMAGED_ONE_IN = 20
PAUSE_S = 0.5


class Archive:
    def __init__(self, folder, node, senders):
        self._folder, self._node = folder, node
        self._queue, self._closing = SimpleQueue(), Event()
        self._senders = [Thread(target=self._send) for _ in range(senders)]
        self.sent, self.damaged = {}, set()  # paths and UIDs, by Study Instance UID
        self.answered_success, self.refusals = set(), Counter()

    def __enter__(self):
        self._folder.mkdir()
        self._sound = recordings.colonoscopy(self._folder / "sound.dcm")
        self._corrupt = recordings.damaged(self._sound, self._folder / "corrupt.dcm", "corrupt")
        self._pacs = StandInPacs(self._folder / "received")
        self.peer = self._pacs.peer
        for sender in self._senders:
            sender.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        for _ in self._senders:
            self._queue.put(None)
        for sender in self._senders:
            sender.join()
        self._pacs.stop()

    def push(self, count):
        """Returns once the new studies are with the senders."""
        for uid in [self._make_study() for _ in range(count)]:
            self._queue.put(uid)

    @contextmanager
    def away(self):
        self._pacs.stop()
        try:
            yield
        finally:
            self._pacs = StandInPacs(self._folder / "received", port=self.peer.port)

    def results(self):
        paths = self._folder.glob("received/*.dcm")
        return [dcmread(path, stop_before_pixels=True) for path in paths]

    def _make_study(self):
        uid, source = generate_uid(), self._sound
        if len(self.sent) % DAMAGED_ONE_IN == 1:
            source = self._corrupt
            self.damaged.add(uid)
        uids = {"StudyInstanceUID": uid, "SOPInstanceUID": generate_uid()}
        self.sent[uid] = recordings.edited(source, self._folder / f"{uid}.dcm", **uids)
        return uid

    def _send(self):
        while uid := self._queue.get():
            while uid not in self.answered_success and not self._closing.is_set():
                try:
                    self._pacs.push(self._node, [self.sent[uid]])
                    self.answered_success.add(uid)
                except DicomError as error:
                    self.refusals[str(error).removeprefix(f"{self._node} ")] += 1
                    self._closing.wait(PAUSE_S)
