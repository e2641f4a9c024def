"""The past of a synthetic site: studies without video, their signed reports, and recalls."""

import heapq
from collections.abc import Callable
from datetime import date, datetime, timedelta
from random import Random
from types import SimpleNamespace

from django.db import transaction
from django.utils import timezone

from clearlumen.identity import PATIENT_FIELDS
from clearlumen.wording import person
from ml.findings import Indication, Procedure
from webapp.demo.cases import Case, Cases
from webapp.demo.documents import VIDEO_UID, AutomaticReports
from webapp.demo.rows import Row, as_text, insert
from webapp.demo.sites import Site
from webapp.recalls.intervals import advise
from webapp.recalls.models import Recall, Status
from webapp.storage import StagedFiles
from webapp.studies.models import Report, Result, State, Study

STUDY_UID = "2.25.1000000"  # and its number
FIRST_RESULT = 1_000_000  # the IDs below are left to studies that arrive meanwhile
LETTERS = ["Alpha", "Gamma", "Epsilon", "Theta", "Kappa", "Lambda", "Omicron", "Sigma"]
UNITS = ["Synthetic North", "Synthetic South", "Synthetic East"]
DEVICES = ["Synthetic Scope 100", "Synthetic Scope 200", "Synthetic Recorder"]
# With the risk of a poor preparation.
REGIMENS = {"2 L PEG, split": 0.7, "1 L PEG, split": 0.9, "4 L PEG": 1.2, "Picosulfate": 1.5}
INDICATIONS = dict(zip(Indication, (28, 25, 20, 18, 2, 7), strict=True))  # of a hundred
NO_RESULT = {State.SKIPPED: "The study holds no video.", State.FAILED: "It cannot be decoded."}


def add_history(site: Site, seed: int = 0, is_stopping: Callable[[], bool] = lambda: False) -> bool:
    """All of it, or nothing once it is stopped. No study may have an ID up to `site.studies`."""
    with StagedFiles("results") as staged:
        history = _History(site, Random(seed), staged)
        for number in range(1, site.studies + 1):
            if is_stopping():
                return False
            history.add_study(number)
        with transaction.atomic():
            for model, rows in history.rows.items():
                insert(model, rows)
            Recall.objects.bulk_create(history.recalls)
        staged.confirm()
    return True


class _History:
    def __init__(self, site: Site, random: Random, staged: StagedFiles) -> None:
        self._site, self._random, self._staged, self._now = site, random, staged, timezone.now()
        self._cases, self._reports = Cases(random, site.cases, staged), AutomaticReports()
        self._returning: list[tuple[date, int, Recall]] = []  # a heap, with the study's number
        self.rows: dict[type[Study | Result | Report], list[Row]] = {
            Study: [],
            Result: [],
            Report: [],
        }
        self.recalls: list[Recall] = []

    def add_study(self, number: int) -> None:
        site, random = self._site, self._random
        received = self._now - timedelta(365 * site.years * (1 - number / site.studies), hours=1)
        who = int(site.endoscopists * random.random() ** 1.3)  # the first are the busiest
        study = self._header(number, received, who)
        self.rows[Study].append(study)
        if random.random() < site.flawed_share:
            study["state"], study["reason"] = random.choice(list(NO_RESULT.items()))
        else:
            # The third has poor preparations, and the fourth often stops short.
            poor_risk = REGIMENS[study["regimen"]] * (3 if who == 2 else 0.8)
            case = self._cases.draw(poor_risk, 5 if who == 3 else 0.8, number > 0.6 * site.studies)
            if case.automatic.procedure is Procedure.CAPSULE:
                study |= {"device": "Synthetic Capsule", "description": "Synthetic capsule study"}
            else:
                self._repeat_if_due(study)
            self._analyse(study, case)
            self._sign(study, case)
        searchable = Study._meta.get_field("search_text")
        study["search_text"] = searchable.pre_save(SimpleNamespace(**study), add=True)  # type: ignore[arg-type]

    def _header(self, number: int, received: datetime, who: int) -> Row:
        random, day = self._random, timezone.localdate(received)
        group, letter = divmod(who, len(LETTERS))
        physician = f"Synthetic^{LETTERS[letter]} {group or ''}".strip()
        if random.random() < self._site.flawed_share:
            physician = physician.upper()
        return {
            "id": number,
            "uid": f"{STUDY_UID}{number}",
            "patient_id": f"SYN{number:06}",
            "patient_id_issuer": "",
            "patient_name": f"Synthetic^Patient {number}",
            "patient_birth_date": day - timedelta(days=random.randrange(40 * 365, 85 * 365)),
            "patient_sex": random.choice("FM"),
            "accession_number": f"{number:08}",
            "description": "Synthetic colonoscopy",
            "study_date": day,
            "performed_on": day,
            "received_at": received,
            "video_removed_at": received,
            "physician": physician,
            "endoscopist": person(physician),
            "unit": UNITS[who % len(UNITS)],
            "device": random.choice(DEVICES),
            "regimen": random.choice(list(REGIMENS)),
            "indication": random.choices(list(INDICATIONS), list(INDICATIONS.values()))[0].value,
            "state": State.DELIVERED,
        }

    def _analyse(self, study: Row, case: Case) -> None:
        waited = timedelta(seconds=self._random.lognormvariate(5.3, 0.6))
        delivered, uid = min(self._now, study["received_at"] + waited), f"{study['uid']}.1"
        study |= case.unsigned | {
            "result_id": FIRST_RESULT + study["id"],
            "delivered_at": delivered,
        }
        files = []
        if self._site.signable:
            files = [self._staged.add_bytes(self._reports.of(study, case.automatic, uid), ".dcm")]
        own = {"id": study["result_id"], "study_id": study["id"], "created_at": delivered}
        texts = as_text({"report_uid": uid, "source_uids": [VIDEO_UID], "dicom_files": files})
        self.rows[Result].append(own | texts | case.result)

    def _sign(self, study: Row, case: Case) -> None:
        signed_at = study["delivered_at"] + timedelta(hours=self._random.lognormvariate(1.8, 1.3))
        if self._random.random() > self._site.signed_share or signed_at > self._now:
            return
        pk, indication = study["result_id"], Indication(study["indication"])
        study |= case.signed | {"report_id": pk, "signed_at": signed_at}
        advice = advise(case.reviewed, indication, study["performed_on"])
        own = {"id": pk, "study_id": study["id"], "result_id": pk, "signed_at": signed_at}
        own |= {"report_uid": f"{study['uid']}.2", "advice_json": advice.model_dump_json()}
        self.rows[Report].append(own | case.report | {"signer": "synthetic", "dicom_files": "[]"})
        if advice.text:
            self._recall(study, advice.due_on[indication])

    def _recall(self, study: Row, due_on: date) -> None:
        """Most patients come back, some of them late. A few decline, and a few are forgotten."""
        recall, day = Recall(study_id=study["id"], due_on=due_on), study["performed_on"]
        self.recalls.append(recall)
        if (fate := self._random.random()) < 0.07:
            recall.status, recall.note = Status.DECLINED, "The synthetic patient declined."
        elif fate < 0.85:
            back_on = day + (due_on - day) * self._random.lognormvariate(-0.6, 0.55)
            heapq.heappush(self._returning, (back_on, study["id"], recall))
            if 0 < (back_on - timezone.localdate()).days < 60:
                recall.status, recall.day = Status.BOOKED, back_on

    def _repeat_if_due(self, study: Row) -> None:
        """The study becomes that of a recalled patient. A recent one is still to be counted."""
        if self._returning and self._returning[0][0] <= study["performed_on"]:
            _, number, recall = heapq.heappop(self._returning)
            first = self.rows[Study][number - 1]
            study |= {name: first[name] for name in (*PATIENT_FIELDS, "indication")}
            recall.status, recall.day = Status.BOOKED, study["performed_on"]
            if self._now - study["received_at"] > timedelta(days=21):
                recall.status, recall.repeat_id = Status.DONE, study["id"]
