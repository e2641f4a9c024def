"""A whole file in one request. The portal admits so large a body only with a token for it."""

from pathlib import Path
from typing import cast

from django.core.files.uploadedfile import TemporaryUploadedFile
from ninja import File, Form, Router, Status, UploadedFile
from ninja.errors import HttpError

from dicom_node.objects.header import is_dicom
from webapp.api.access import ApiRequest, Bearer, audit
from webapp.api.forms import causes
from webapp.api.schemas import PROBLEMS, Problem, UploadOut, Video
from webapp.api.scopes import Scope
from webapp.audit.actions import Action
from webapp.audit.trail import address_of
from webapp.uploads import transfer
from webapp.uploads.batches import head_of
from webapp.uploads.forms import VideoForm
from webapp.uploads.models import Upload

router = Router(auth=Bearer(Scope.UPLOAD), tags=[Scope.UPLOAD.value])


def _checked(video: Video) -> VideoForm:
    form = VideoForm(video.model_dump(mode="json", exclude_none=True))
    if not form.is_valid():
        raise HttpError(422, f"The file is not DICOM. {causes(form)}")
    return form


@router.post("/uploads", response={202: UploadOut, 413: Problem, 507: Problem, **PROBLEMS})
def upload_file(
    request: ApiRequest, file: File[UploadedFile], video: Form[Video]
) -> Status[Upload]:
    """The file is durable once this answers. Ask for the upload until it names its study."""
    path = Path(cast(TemporaryUploadedFile, file).temporary_file_path())
    plain = None if is_dicom(path) else _checked(video)
    asked = {"sender": request.auth.owner.username, "address": address_of(request)}
    upload = transfer.begin(file.name or "", path.stat().st_size, plain, head_of(path), **asked)
    return Status(202, transfer.append(upload, 0, path))


@router.get("/uploads/{id}", response={200: UploadOut, **PROBLEMS})
def read_upload(request: ApiRequest, id: int) -> Upload:
    if not (upload := Upload.objects.filter(pk=id, sender=request.auth.owner.username).first()):
        raise HttpError(404, "The token's owner has no such upload.")
    audit(request, Action.LISTED, f"The stage of {upload}")
    return upload
