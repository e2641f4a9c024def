import re
from pathlib import Path

from dicom_node import conformance

CHECKOUT = Path(__file__).parents[2]


def test_the_statement_is_current():
    page = (CHECKOUT / "docs/conformance.md").read_text()
    assert conformance.renewed(page) == page, "python -m dicom_node.conformance docs/conformance.md"


def test_it_names_every_class_that_results_are_made_of():
    source = "".join(path.read_text() for path in (CHECKOUT / "dicom_node/results").glob("*.py"))
    made = set(re.findall(r"new_object\(\s*(\w+Storage)", source))
    assert made == {each.keyword for each in conformance.CREATED}
