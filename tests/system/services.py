"""The real servers of the production set-up, on loopback, each in a folder of its own.

with PostgreSQL() as database, Redis() as broker, SeaweedFS() as storage:
    site.environment |= database.variables | broker.variables | storage.variables
"""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

import boto3
import psycopg2
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.needs import program
from tests.system.installation import PATIENCE_S, free_ports, running, until

HOST = "127.0.0.1"


class Server:
    """Runs inside `with`, where it can be stopped and started again at the same address."""

    stop_signal = signal.SIGKILL
    user = None

    def __enter__(self):
        # Not under pytest's folder, which another user may not enter.
        self.folder = Path(mkdtemp(prefix=f"clearlumen-{type(self).__name__.lower()}-"))
        self.log, self.process = self.folder / "log", None
        self.helpers = ExitStack()
        [self.port] = free_ports(1)
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self.helpers.close()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        with self.log.open("a") as log:
            options = {"stdout": log, "stderr": log, "cwd": self.folder, "user": self.user}
            self.process = subprocess.Popen(self.command(), **options)

        def is_up():
            assert self.process.poll() is None, self.log.read_text()
            return self.answers()

        until(is_up, self.log.read_text)

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(PATIENCE_S)

    @contextmanager
    def away(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def answers(self):
        with suppress(ConnectionError), socket.create_connection((HOST, self.port)):
            return True
        return False


class PostgreSQL(Server):
    stop_signal = signal.SIGQUIT  # no checkpoint: it recovers as from a crash
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def prepare(self):
        self.url = f"postgres://clearlumen@{HOST}:{self.port}/postgres"
        self.variables = {"CLEARLUMEN_DATABASE_URL": self.url}
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin"))  # Debian's are off the PATH
        self.programs = installed[-1] if installed else Path(program("initdb")).parent
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["--username=clearlumen", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        command = [self.programs / "initdb", "data", "--locale=C.UTF-8", *options]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def command(self):
        options = ["-D", "data", "-h", HOST, "-p", str(self.port), "-k", "", "-F"]
        return [self.programs / "postgres", *options]

    def answers(self):
        with suppress(psycopg2.OperationalError), closing(psycopg2.connect(self.url)):
            return True
        return False


class Redis(Server):
    """It saves nothing, so it always starts empty."""

    def prepare(self):
        self.variables = {"CLEARLUMEN_BROKER_URL": f"redis://{HOST}:{self.port}"}

    def command(self):
        return [program("redis-server"), "--bind", HOST, "--port", str(self.port), "--save", ""]


class RabbitMQ(Server):
    """Debian's. It is given a new data folder at each start, and joins no cluster."""

    def __init__(self, **settings):
        self.settings = settings

    def prepare(self):
        self.variables = {"CLEARLUMEN_BROKER_URL": f"amqp://{HOST}:{self.port}"}
        self.mapper_port, self.cluster_port = free_ports(2)
        (self.folder / "rabbitmq.conf").write_text(f"listeners.tcp.1 = {HOST}:{self.port}")
        terms = ", ".join(f"{{{name}, {value}}}" for name, value in self.settings.items())
        (self.folder / "advanced.config").write_text(f"[{{rabbit, [{terms}]}}].")
        # Erlang would start its port mapper as a daemon, which nothing stops.
        mapper = [program("epmd"), "-address", HOST, "-port", str(self.mapper_port)]
        self.helpers.enter_context(running(mapper, self.folder / "epmd.log"))

    def command(self):
        variables = {
            "HOME": self.folder,
            "RABBITMQ_NODENAME": f"rabbit{self.port}@localhost",
            "RABBITMQ_CONFIG_FILE": self.folder / "rabbitmq.conf",
            "RABBITMQ_ADVANCED_CONFIG_FILE": self.folder / "advanced.config",
            "RABBITMQ_LOGS": "-",
            "RABBITMQ_ENABLED_PLUGINS_FILE": self.folder / "plugins",
            "RABBITMQ_MNESIA_BASE": mkdtemp(dir=self.folder),
            "RABBITMQ_LOG_BASE": self.folder,
            "RABBITMQ_DIST_PORT": self.cluster_port,
            "RUNNING_UNDER_SYSTEMD": "true",  # its script then becomes the server
            "ERL_AFLAGS": "-kernel inet_dist_use_interface {127,0,0,1}",
            "ERL_EPMD_ADDRESS": HOST,
            "ERL_EPMD_PORT": self.mapper_port,
        }
        settings = [f"{name}={value}" for name, value in variables.items()]
        return ["env", *settings, program("/usr/lib/rabbitmq/bin/rabbitmq-server")]


class SeaweedFS(Server):
    """An S3 server with one bucket."""

    bucket = "clearlumen"
    reader = "reader"  # an access key with the same secret, which may not write

    def prepare(self):
        endpoint, access, secret = f"http://{HOST}:{self.port}", "tests", secrets.token_hex(16)
        self.variables = {
            "CLEARLUMEN_S3_URL": f"{endpoint}/{self.bucket}",
            "CLEARLUMEN_S3_ACCESS_KEY": access,
            "CLEARLUMEN_S3_SECRET_KEY": secret,
        }
        identities = [
            {"name": key, "credentials": [{"accessKey": key, "secretKey": secret}], "actions": may}
            for key, may in {access: ["Admin"], self.reader: ["Read", "List"]}.items()
        ]
        (self.folder / "s3.json").write_text(json.dumps({"identities": identities}))
        parts = ("master", "volume", "filer", "s3")
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True)) | {"s3.port": self.port}
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=endpoint,
            aws_access_key_id=access,
            aws_secret_access_key=secret,
            config=Config(retries={"total_max_attempts": 1}, proxies={}, defaults_mode="legacy"),
        )

    def command(self):
        options = self.ports | {
            "dir": self.folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.peers": "none",  # alone, it holds no election
            "master.volumeSizeLimitMB": 256,
            "volume.max": 128,
            "filer.localSocket": self.folder / "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.port.iceberg": 0,
        }
        return [program("weed"), "server", *(f"-{name}={value}" for name, value in options.items())]

    def answers(self):
        probe = {"Bucket": self.bucket, "Key": "probe"}
        with suppress(BotoCoreError, ClientError):
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket=self.bucket)
            self.client.put_object(Body=bytes(4096), **probe)
            return self.client.delete_object(**probe)
        return False

    def names(self):
        """Of every object in the bucket, and of every upload that is unfinished."""
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket)
        uploads = self.client.list_multipart_uploads(Bucket=self.bucket).get("Uploads", [])
        objects = [each for page in pages for each in page.get("Contents", [])]
        return {each["Key"] for each in objects + uploads}
