"""What must be true once the faults are over. Each function yields what is not."""

import re
from collections import Counter
from io import BytesIO

from pydicom import dcmread

STORAGE_NAME = re.compile(r"[a-z]+/[0-9a-f]{2}/[0-9a-f]{32}[-.\w]*")
UNNAMED_ON_PURPOSE = "audit-heads/"


def wrong_outcomes(setup, archive):
    studies = setup.front.studies()
    rows = "SELECT uid FROM studies_study s JOIN studies_result r ON r.study_id = s.id"
    results = Counter(uid for (uid,) in setup.query(rows))
    reports = [each for each in archive.results() if each.Modality == "SR"]
    for uid in archive.answered_success:
        study = studies.get(uid, {"state": "lost"})
        held = [each.SOPInstanceUID for each in reports if each.StudyInstanceUID == uid]
        if study["state"] == "delivered" and uid not in archive.damaged:
            if results[uid] != 1 or held != [study["report_uid"]]:
                yield f"{uid} has {results[uid]} results, and the PACS {len(held)} reports"
        elif study["state"] != "failed" or not study.get("reason"):
            yield f"{uid} is {study['state']}"


def wrong_messages(setup, record):
    """A repeat is allowed only if it is the very same message, which a receiver drops."""
    for uid, study in setup.front.studies().items():
        count = len(set(record.by_study[uid]))
        if count != (study["state"] == "delivered"):
            yield f"{uid} is {study['state']}, and the record has {count} different messages"


def changed_recordings(setup, archive):
    rows = "SELECT s.uid, file FROM studies_study s JOIN studies_instance i ON i.study_id = s.id"
    kept, objects = setup.query(rows), setup.objects()
    for uid, path in archive.sent.items():
        names = [name for study, name in kept if study == uid and name in objects]
        if [dcmread(BytesIO(setup.read(name))) for name in names] != [dcmread(path)]:
            yield f"{uid} is not kept once, as it was sent"


def stray_objects(setup):
    dump = str([setup.query(f'SELECT * FROM "{table}"') for (table,) in setup.query(setup.tables)])
    named = set(STORAGE_NAME.findall(dump))
    stored = {name for name in setup.objects() if not name.startswith(UNNAMED_ON_PURPOSE)}
    yield from (f"no row names the object {name}" for name in stored - named)
    yield from (f"the object {name} is missing" for name in named - stored)


def temporary_files(setup):
    patterns = ["spool/*", "scratch/*", "intents/*", "locks/*@*", "broker/*/*.draft"]
    for site in setup.sites:
        left = [path for pattern in patterns for path in site.home.glob(pattern)]
        yield from (f"{path} is left" for path in [*left, *site.temporary.iterdir()])


def broken_trail(setup):
    verified = setup.front.run("audit", "verify", check=False)
    if verified.returncode:
        yield f"the audit trail does not verify: {verified.stdout}{verified.stderr}"


def surprises(setup):
    """None of these faults should be an unexpected error to any process."""
    for site in setup.sites:
        if count := site.log.read_text().count("Unexpected error"):
            yield f"{site.log} tells of {count} unexpected errors"
        if site.process.returncode:
            yield f"{site.folder.name} stopped with status {site.process.returncode}"
