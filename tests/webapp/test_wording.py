import pytest

from webapp.wording import person


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Family^Given^M", "Family, Given M"),
        ("Family^^^", "Family"),
        ("=山田^太郎", "山田, 太郎"),
        ("", ""),
    ],
)
def test_names(name, shown):
    assert person(name) == shown
