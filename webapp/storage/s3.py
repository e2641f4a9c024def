"""Objects in a bucket, through the S3 API."""

import errno
import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, BinaryIO

from boto3.s3.transfer import TransferConfig
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from django.utils import timezone
from storages.backends.s3 import S3Storage
from urllib3.exceptions import HTTPError

from webapp.common.outages import StorageError
from webapp.common.ranged_file import RangedFile
from webapp.jobs.presence import scratch_folder
from webapp.jobs.progress import current_progress
from webapp.storage.s3_client import connect

CHUNK = 1 << 20
DOWNLOADS_AT_ONCE = 8
UPLOADS = TransferConfig(max_concurrency=4, preferred_transfer_client="classic")
UPLOADS.max_in_memory_upload_chunks = 4  # of 8 MiB, for each object on its way


@contextmanager
def _named_errors() -> Iterator[None]:
    """The causes are short, since the comment of a DICOM status holds 64 characters."""
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code")
        if code == "NoSuchKey":
            raise FileNotFoundError(errno.ENOENT, "No such object in the S3 storage") from error
        raise StorageError(f"the S3 storage answers {code}") from error
    except (BotoCoreError, HTTPError) as error:
        raise StorageError(f"the S3 storage is away ({type(error).__name__})") from error


def _status(error: ClientError) -> int:
    return error.response["ResponseMetadata"]["HTTPStatusCode"]


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        super().__init__(transfer_config=UPLOADS, **options)
        self._resource: Any = None
        self._connecting = Lock()

    @property
    def connection(self) -> Any:
        """One for all threads: each association has a thread, and a session is costly to build."""
        with self._connecting:
            self._resource = self._resource or connect(self)
        return self._resource

    _save = _named_errors()(S3Storage._save)
    exists = _named_errors()(S3Storage.exists)
    listdir = _named_errors()(S3Storage.listdir)
    size = _named_errors()(S3Storage.size)

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def move_in(self, path: Path, name: str) -> bool:
        return False

    def _open(self, name: str, mode: str = "rb") -> File:
        return File(self.reader(name), name)

    def reader(self, name: str) -> BinaryIO:
        def read(first: int, last: int) -> bytes:
            with self._body(name, Range=f"bytes={first}-{last}") as body:
                return body.read()

        return io.BufferedReader(RangedFile(read, self.size(name)), CHUNK)

    @contextmanager
    def copies(self, names: list[str]) -> Iterator[list[Path]]:
        progress = current_progress()

        def download() -> None:
            try:
                for name, path in waiting:
                    with self._body(name) as body, path.open("wb") as file:
                        for chunk in body.iter_chunks(CHUNK):
                            file.write(chunk)
                            progress.advance()
            finally:
                list(waiting)  # after a failure, leave the other threads nothing to fetch

        with TemporaryDirectory(dir=scratch_folder()) as folder:
            paths = [Path(folder, f"{n}{Path(name).suffix}") for n, name in enumerate(names)]
            waiting = iter(list(zip(names, paths, strict=True)))
            with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
                for each in [pool.submit(download) for _ in names[:DOWNLOADS_AT_ONCE]]:
                    each.result()
            yield paths

    @_named_errors()
    def holds(self, prefix: str) -> bool:
        kinds = (self.bucket.objects, self.bucket.multipart_uploads)
        return any(any(kind.filter(Prefix=self._normalize_name(prefix))) for kind in kinds)

    @_named_errors()
    def erase(self, prefix: str) -> None:
        start = self._normalize_name(prefix)
        for upload in self.bucket.multipart_uploads.filter(Prefix=start):
            upload.abort()
        for each in self.bucket.objects.filter(Prefix=start):
            self._delete(each.key)

    @_named_errors()
    def delete(self, name: str) -> None:
        self._delete(self._normalize_name(name))

    @_named_errors()
    def purge(self, name: str) -> None:
        if self._hide(key := self._normalize_name(name)):
            self._delete_versions(key)

    @_named_errors()
    def obstacle_to_purging(self, names: Iterable[str]) -> str:
        is_versioned, now = False, timezone.now()
        for key in map(self._normalize_name, names):
            head = self._head(key)
            until = head.get("ObjectLockRetainUntilDate", now)
            if until > now or head.get("ObjectLockLegalHoldStatus") == "ON":
                return "Object Lock holds it"
            is_versioned |= "VersionId" in head
        if is_versioned:
            try:
                self._delete_versions(absent := self._normalize_name("absent"))
                self.bucket.Object(absent).delete(VersionId="null")
            except ClientError as error:
                if _status(error) == HTTPStatus.FORBIDDEN:
                    return "the S3 keys may not list and delete versions"
        return ""

    def _head(self, key: str) -> dict[str, Any]:
        try:
            return self.connection.meta.client.head_object(Bucket=self.bucket_name, Key=key)
        except ClientError as error:
            if _status(error) == HTTPStatus.NOT_FOUND:
                return {}
            raise

    def _delete(self, key: str) -> None:
        """Versions that are locked, or that our keys may not delete, stay behind their marker."""
        if self._hide(key):
            with suppress(ClientError):
                self._delete_versions(key)

    def _hide(self, key: str) -> bool:
        """Whether the bucket has versions, and so has only put a delete marker on top of them."""
        return bool(self.bucket.Object(key).delete().get("DeleteMarker"))

    def _delete_versions(self, key: str) -> None:
        versions = self.bucket.object_versions.filter(Prefix=key)
        # The markers, which have no size, go last: without them a kept version would show again.
        for each in sorted(versions, key=lambda each: each.size is None):
            if each.key == key:
                each.delete()

    @contextmanager
    def _body(self, name: str, **options: str) -> Iterator[Any]:
        with _named_errors():
            answer = self.connection.meta.client.get_object(
                Bucket=self.bucket_name, Key=self._normalize_name(name), **options
            )
            with closing(answer["Body"]) as body:
                yield body
