"""A client that knows the configured address and keys, and nothing else."""

import os
from typing import Any

import boto3
import botocore.session
from botocore.config import Config
from botocore.configprovider import ConstantProvider
from botocore.credentials import CredentialResolver
from botocore.utils import conditionally_calculate_md5
from storages.backends.s3 import S3Storage

# Left alone, botocore takes these from AWS_* variables and ~/.aws, which serve other programs.
OVERRIDES = {
    "profile": None,
    "config_file": os.devnull,
    "credentials_file": os.devnull,
    "csm_enabled": False,  # reports each call to a monitoring agent
}
CONFIG = Config(
    defaults_mode="legacy",  # `auto` asks the instance metadata service for its region
    proxies={},
    # With `path`, the host is used as given, with no bucket name before it.
    s3={"addressing_style": "path", "payload_signing_enabled": True},
    signature_version="s3v4",
    use_dualstack_endpoint=False,
    use_fips_endpoint=False,
    connect_timeout=5,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=64,
    # Not every S3 server knows the newer checksums. Each upload carries its MD5 instead.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


def connect(storage: S3Storage) -> Any:
    session = botocore.session.Session()
    for name, value in OVERRIDES.items():
        session.get_component("config_store").set_config_provider(name, ConstantProvider(value))
    session.register_component("credential_provider", CredentialResolver([]))
    session.set_credentials(storage.access_key, storage.secret_key)
    for upload in ("PutObject", "UploadPart"):  # Object Lock refuses one without a checksum
        session.register(f"before-call.s3.{upload}", conditionally_calculate_md5)
    return boto3.Session(botocore_session=session).resource(
        "s3",
        region_name=storage.region_name,
        endpoint_url=storage.endpoint_url,
        verify=storage.verify,
        config=CONFIG,
    )
