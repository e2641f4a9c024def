"""Django's description of the object storage."""

from importlib.util import find_spec
from typing import Any

from pydantic import HttpUrl

from webapp.config.environment import Environment, SettingError
from webapp.config.home import read_secret


def describe_storage(given: Environment) -> dict[str, Any]:
    if given.s3_url and given.storage_folder:
        raise SettingError(
            "CLEARLUMEN_S3_URL and CLEARLUMEN_STORAGE_FOLDER are both set: choose one"
        )
    if given.s3_url:
        return {"BACKEND": "webapp.storage.s3.BucketStorage", "OPTIONS": _s3(given.s3_url, given)}
    if given.storage_folder:
        options = {"location": given.storage_folder}
        return {"BACKEND": "webapp.storage.folder.SharedFolderStorage", "OPTIONS": options}
    return {"BACKEND": "webapp.storage.folder.FolderStorage"}


def _s3(url: HttpUrl, given: Environment) -> dict[str, Any]:
    bucket, _, prefix = (url.path or "").strip("/").partition("/")
    if not bucket or url.username or url.password or url.query:
        raise SettingError(
            "CLEARLUMEN_S3_URL: expected https://HOST:PORT/BUCKET, or with /PREFIX after it"
        )
    if not find_spec("storages"):
        raise SettingError("CLEARLUMEN_S3_URL: S3 storage needs Clearlumen's `s3` extra")
    return {
        "endpoint_url": str(url).removesuffix(url.path or ""),
        "bucket_name": bucket,
        "location": prefix,
        "region_name": given.s3_region,
        "verify": str(given.s3_ca_file) if given.s3_ca_file else True,
        "access_key": _required("CLEARLUMEN_S3_ACCESS_KEY"),
        "secret_key": _required("CLEARLUMEN_S3_SECRET_KEY"),
        "session_profile": None,
    }


def _required(variable: str) -> str:
    if secret := read_secret(variable):
        return secret
    raise SettingError(f"{variable}: S3 storage needs it, since keys are never looked for")
