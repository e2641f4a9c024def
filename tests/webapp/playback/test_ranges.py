from io import BytesIO

import pytest

from webapp.playback import ranges

DATA = bytes(range(100))


@pytest.mark.parametrize(
    ("asked", "status", "said", "content"),
    [
        ("bytes=0-0", 206, "bytes 0-0/100", DATA[:1]),
        ("bytes=90-500", 206, "bytes 90-99/100", DATA[90:]),
        ("bytes=10-", 206, "bytes 10-49/100", DATA[10:50]),
        ("bytes=-5", 206, "bytes 95-99/100", DATA[95:]),
        ("bytes=100-", 416, "bytes */100", b""),
        ("bytes=9-3", 416, "bytes */100", b""),
        ("bytes=-0", 416, "bytes */100", b""),
        ("bytes=0-1,5-6", 200, None, DATA),
        ("bytes=" + "9" * 5000 + "-", 200, None, DATA),
        ("", 200, None, DATA),
    ],
    ids=range(10),
)
def test_ranges(rf, monkeypatch, asked, status, said, content):
    monkeypatch.setattr(ranges, "LARGEST_PART", 40)
    response = ranges.ranged_response(rf.get("/", headers={"Range": asked}), BytesIO(DATA))
    assert (response.status_code, response.get("Content-Range")) == (status, said)
    assert response.getvalue() == content
