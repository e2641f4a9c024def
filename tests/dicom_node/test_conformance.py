import re
from pathlib import Path

from dicom_node import conformance

CHECKOUT = Path(__file__).parents[2]


def test_the_statement_is_current():
    path = "docs/reference/conformance.md"
    page = (CHECKOUT / path).read_text()
    assert conformance.renewed(page) == page, f"python -m dicom_node.conformance {path}"


def test_it_names_every_class_that_results_are_made_of():
    source = "".join(path.read_text() for path in (CHECKOUT / "dicom_node/results").glob("*.py"))
    made = set(re.findall(r"new_object\(\s*(\w+Storage)", source))
    assert made == {each.keyword for each in conformance.CREATED}
