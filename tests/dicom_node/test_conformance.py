from datetime import UTC, datetime
from pathlib import Path

from dicom_node import conformance
from dicom_node.objects.header import read_header
from dicom_node.results.retraction import write_retraction
from dicom_node.results.signed import Review, Signature, write_signed
from ml.findings import Corrections
from tests.dicom_node.results.test_results import (
    COLONOSCOPY,
    SUMMARY,
    key_frame,
    source,
    write_results,
)

CHECKOUT = Path(__file__).parents[2]
SIGNATURE = Signature(
    "Family", "Given", "user", "Unit", datetime(2026, 1, 2, 23, tzinfo=UTC), 1, ""
)


def test_the_statement_is_current():
    path = "docs/reference/conformance.md"
    page = (CHECKOUT / path).read_text()
    assert conformance.renewed(page) == page, f"python -m dicom_node.conformance {path}"


def test_it_names_every_class_that_results_are_made_of(tmp_path):
    automatic = write_results([source()], COLONOSCOPY, [key_frame(1)], tmp_path / "1", seed="1")
    first = read_header(automatic.report)
    review = Review(COLONOSCOPY, Corrections(), COLONOSCOPY, SIGNATURE)
    write_signed(review, b"%PDF-1.7", first, [first], tmp_path / "2", summary=SUMMARY, seed="2")
    options = {"summary": SUMMARY, "seed": "3", "created": SIGNATURE.at}
    write_retraction([automatic.report], "A late video is damaged.", tmp_path / "3", **options)
    made = {read_header(path).sop_class_uid for path in tmp_path.rglob("*.dcm")}
    assert made == set(conformance.CREATED)
