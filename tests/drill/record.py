"""The hospital record: it files each message, and loses the first acknowledgement of some."""

from collections import defaultdict
from contextlib import contextmanager

from webapp.ehr.hl7.encoding import Parsed
from webapp.ehr.stand_in import StandInRecord

LOST_ONE_IN = 6


class Record(StandInRecord):
    def __init__(self):
        super().__init__()
        self.by_study = defaultdict(list)  # every message, repeats too
        self.acknowledgements_lost, self._is_away = 0, False

    @contextmanager
    def away(self):
        """As behind a proxy, which takes each connection and drops it."""
        self._is_away = True
        try:
            yield
        finally:
            self._is_away = False

    def converse(self, connection):
        if not self._is_away:
            super().converse(connection)

    def receive(self, message):
        parsed = Parsed(message)
        [uid] = [each[5] for each in parsed.all("OBX") if parsed.field(each, 3, 2) == "DICOM Study"]
        self.by_study[uid].append(message)
        answer = super().receive(message)
        if len(self.by_study[uid]) == 1 and len(self.by_study) % LOST_ONE_IN == 1:
            self.acknowledgements_lost += 1
            return None
        return answer
