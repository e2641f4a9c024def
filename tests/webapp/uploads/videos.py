from itertools import islice

import av

from ml.synthetic.studies import colonoscopy_frames
from webapp.uploads.filing import file_upload
from webapp.uploads.models import Upload


def encode(path, codec, pixels="yuv420p", count=10):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25)
        stream.width, stream.height, stream.pix_fmt = 320, 240, pixels
        for picture in islice(colonoscopy_frames((3, 3, 3), 5), count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return path


def file_all():
    while upload := Upload.objects.claim_next():
        file_upload(upload)
