"""The stored samples, unpacked, and what must hold of an installation that has one's data."""

import json
import re
import tarfile

from tests.homes.make import CAPSULE, COLONOSCOPY, FAILED, HERE, SKIPPED, TO_SIGN
from tests.homes.visitor import Visitor
from tests.system.installation import Site

RELEASES = sorted(each.name.removesuffix(".tar.xz") for each in HERE.glob("*.tar.xz"))


def unpacked(release, folder):
    folder.mkdir(exist_ok=True)
    with tarfile.open(HERE / f"{release}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Site(folder)


def check_whole(site, sample):
    """Only the portal runs, so the sample's peer, whose port is long gone, is never called."""
    then, now = json.loads((sample.folder / "studies.json").read_text()), site.studies()
    assert {uid: {name: now[uid][name] for name in then[uid]} for uid in now} == then
    with site.serving("serve", "--only", "portal"):
        clinician = Visitor(site.url)
        assert clinician.page("/").count("SYNTHETIC-1") >= len(then)
        assert "Not scored: failed" in clinician.page(f"/studies/{FAILED}/")
        assert "Not scored: skipped" in clinician.page(f"/studies/{SKIPPED}/")
        for study in (COLONOSCOPY, CAPSULE):
            page = clinician.page(f"/studies/{study}/")
            [playback] = set(re.findall(r"/results/\d+/playback/", page))
            assert json.loads(clinician.get(playback))
            clinician.get(f"{playback}0/")
            assert clinician.get(f"{playback}0/batches/1/0")[4:6] == b"\xff\xd8"
            for link in re.findall(r'"(/key-frames/[^"]+|/studies/[^"]+\.pdf)"', page):
                assert clinician.get(link)
            if study == COLONOSCOPY:
                assert clinician.get(f"{playback}0/video.mp4")[4:8] == b"ftyp"
        clinician.sign(TO_SIGN)
    assert "Traceback" not in site.log.read_text()
    site.run("audit", "verify")
