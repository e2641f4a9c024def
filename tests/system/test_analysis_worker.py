"""A GPU that fails, and a broker that loses patience."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.system.installation import CHECKOUT, http
from tests.system.services import RabbitMQ
from tests.webapp import recordings


@pytest.fixture
def gpu(site, tmp_path):
    site.environment["PYTHONPATH"] = f"{Path(__file__).with_name('stand_in_gpu')}:{CHECKOUT}"
    site.environment["STAND_IN_GPU"] = str(tmp_path)
    return tmp_path


@pytest.fixture
def study(site, pacs):
    with closing(sqlite3.connect(site.home / "clearlumen.sqlite3")) as database:
        yield lambda columns: database.execute(f"SELECT {columns} FROM studies_study").fetchone()


def test_a_cuda_error_costs_the_process_and_not_the_study(site, pacs, gpu, study):
    def worker_is_up():
        return b'"analysis": true' in http(site.http_port, "/healthz")[1]

    with site.serving("serve", "--only", "portal", "--only", "node", "--only", "analysis"):
        (gpu / "broken").touch()
        pacs.push(site.node, [recordings.colonoscopy(gpu / "video.dcm")])
        site.wait(lambda: "No analysis can run" in site.log.read_text())  # its start-up batch
        assert not worker_is_up()
        state, attempts, reason = study("state, attempts, reason")
        assert (state, attempts) == ("received", 0)
        assert "the GPU has failed (CUDA error: unspecified launch failure)" in reason
        (gpu / "broken").unlink()
        site.wait(lambda: study("state") not in [("received",), ("analysing",)])
        assert study("state") == ("analysed",)
        assert worker_is_up()


def test_long_work_holds_no_message_past_rabbitmqs_timeout(site, pacs, gpu, study):
    with RabbitMQ(consumer_timeout=3000, channel_tick_interval=100) as broker:
        site.environment |= broker.variables
        with site.serving("serve", "--only", "node", "--only", "analysis"):
            (gpu / "slow").touch()
            pacs.push(site.node, [recordings.colonoscopy(gpu / "video.dcm")])
            site.wait(lambda: study("state") == ("analysing",))
            pacs.push(site.node, [recordings.colonoscopy(gpu / "next.dcm")])
            time.sleep(7)  # over two timeouts, each longer than a busy machine takes to answer
            (gpu / "slow").unlink()
            site.wait(lambda: study("sum(state = 'analysed')") == (2,))
        assert "accepting AMQP connection" in broker.log.read_text()
        assert "timed out" not in broker.log.read_text()
    assert "restarting" not in site.log.read_text()
