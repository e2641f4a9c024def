"""Answer a request for part of a file (RFC 9110, section 14)."""

import os
import re
from typing import BinaryIO

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase

# A browser asks for "all the rest" and then stops reading, which would hold a server thread.
LARGEST_PART = 4 << 20
ONE_RANGE = re.compile(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", re.ASCII)


def ranged_response(
    request: HttpRequest, file: BinaryIO, content_type: str = "video/mp4"
) -> HttpResponseBase:
    """It closes the file. Any other form of range is ignored, as the standard allows."""
    headers = {"Accept-Ranges": "bytes", "Content-Type": content_type}
    asked = ONE_RANGE.fullmatch(request.headers.get("Range", ""))
    if not asked or "If-Range" in request.headers:
        return FileResponse(file, content_type=content_type, headers={"Accept-Ranges": "bytes"})
    with file:
        size = file.seek(0, os.SEEK_END)
        first, last, suffix = asked.groups()
        start = max(size - int(suffix), 0) if suffix else int(first)
        end = min(int(last) + 1 if last else size, size, start + LARGEST_PART)
        if start >= end:
            return HttpResponse(status=416, headers=headers | {"Content-Range": f"bytes */{size}"})
        file.seek(start)
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        return HttpResponse(file.read(end - start), status=206, headers=headers)
