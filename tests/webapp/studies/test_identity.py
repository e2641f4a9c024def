import pytest

from clearlumen.identity import same_patient, same_pixels
from dicom_node.objects.header import summarise
from tests.dicom_node.objects import dataset, encapsulated, split, write
from webapp.studies.models import Study


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Yamada^Tarou=山田^太郎", "YAMADA^TAROU", True),
        ("Yamada^Tarou=山田^太郎", "=山田^太郎", True),
        ("Müller^Jörg", "Mu\u0308ller^Jo\u0308rg", True),
        ("Yamada^Tarou=山田^太郎", "Yamada^Tarou=山田^太朗", False),
        ("Müller^Jörg", "Möller^Jörg", False),
    ],
)
def test_one_name_in_several_scripts(first, second, same):
    assert same_patient(Study(patient_name=first), summarise(dataset(PatientName=second))) is same


def test_an_archive_may_cut_a_video_into_other_fragments(tmp_path):
    stream = bytes(range(200))
    whole, recut, other = (
        write(tmp_path / str(n), PixelData=pixels)
        for n, pixels in enumerate(
            [
                encapsulated([stream]),
                encapsulated(split(stream, 64), bytes(4)),
                encapsulated([stream[2:]]),
            ]
        )
    )
    assert same_pixels(whole, recut)
    assert not same_pixels(whole, other)
