"""The two set-ups, behind one interface."""

import secrets
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import psycopg2
from kombu import Connection

from tests.drill.disk import Disk
from tests.system.installation import Site
from tests.system.services import PostgreSQL, Redis, SeaweedFS
from webapp.config.home import KEYS, key_variable

ROLES = ("portal", "node", "analysis", "delivery")


class SetUp(ExitStack):
    """`sites` maps each installation to the roles that it serves. The first has the node."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.sites = folder, {}

    def __enter__(self):
        with ExitStack() as on_failure:
            on_failure.push(self)
            self.disk = self.enter_context(Disk(self.folder / "disk"))
            self.build()
            self.front = next(iter(self.sites))
            self.serving = self.enter_context(ExitStack())
            with ThreadPoolExecutor() as pool:  # all at once, so that they race to migrate
                list(pool.map(self._serve, self.sites))
            on_failure.pop_all()
        return self

    def add_site(self, name, roles, variables=()):
        (self.folder / name).mkdir()
        site = Site(self.folder / name)
        site.home = self.disk.folder / name
        site.environment["CLEARLUMEN_QUIET_SECONDS"] = "0.5"  # so faults find deliveries under way
        site.environment |= {"CLEARLUMEN_HOME": str(site.home), **dict(variables)}
        self.sites[site] = roles
        return site

    def query(self, sql):
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall()

    def _serve(self, site):
        only = [f"--only={role}" for role in self.sites[site]]
        self.serving.enter_context(site.serving("serve", *only))


class Embedded(SetUp):
    tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
    storage = None

    def build(self):
        self.home = self.add_site("all", ROLES).home

    def connect(self):
        return sqlite3.connect(self.home / "clearlumen.sqlite3", timeout=60)

    @contextmanager
    def database_away(self):
        """SQLite has no server to stop, so another program holds its write lock."""
        with closing(self.connect()) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            yield

    @contextmanager
    def broker_away(self):
        for message in self.messages():
            message.unlink(missing_ok=True)
        yield

    def messages(self):
        return list(self.home.glob("broker/*/*.json"))

    def objects(self):
        files = filter(lambda path: path.is_file(), self.home.glob("objects/**/*"))
        return {str(path.relative_to(self.home / "objects")) for path in files}

    def read(self, name):
        return (self.home / "objects" / name).read_bytes()


class Production(SetUp):
    """Three homes, none of which knows of another's files."""

    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"

    def __init__(self, folder, broker=Redis):
        super().__init__(folder)
        self.database, self.broker, self.storage = PostgreSQL(), broker(), SeaweedFS()

    def build(self):
        variables = {key_variable(name): secrets.token_urlsafe(50) for name in KEYS}
        for server in (self.storage, self.database, self.broker):
            variables |= self.enter_context(server).variables
        self.add_site("front", ("portal", "node", "delivery"), variables)
        for name in ("first-worker", "second-worker"):
            self.add_site(name, ("analysis",), variables)

    def connect(self):
        return psycopg2.connect(self.database.url)

    def database_away(self):
        return self.database.away()

    def broker_away(self):
        return self.broker.away()

    def messages(self):
        with Connection(self.broker.variables["CLEARLUMEN_BROKER_URL"]) as connection:
            queues = [connection.SimpleQueue(name) for name in ("analysis", "delivery")]
            return [queue for queue in queues if queue.queue.queue_declare().message_count]

    def objects(self):
        return self.storage.names()

    def read(self, name):
        return self.storage.client.get_object(Bucket=self.storage.bucket, Key=name)["Body"].read()
