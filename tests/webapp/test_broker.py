from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.db import transaction
from kombu import Connection

from webapp.jobs.broker import Transport
from webapp.jobs.celery import Queue, app, wake


def connect(folder):
    return Connection(transport=Transport, transport_options={"folder": folder})


def test_each_message_reaches_exactly_one_reader(tmp_path):
    with connect(tmp_path) as connection:
        for number in range(100):
            connection.Producer().publish(number, routing_key="numbers")
    (tmp_path / "numbers" / "0-emptied-by-a-power-cut.json").touch()

    def read_all(_):
        numbers = []
        with connect(tmp_path) as connection:
            while message := connection.default_channel.basic_get("numbers", no_ack=True):
                numbers.append(message.payload)
        return numbers

    with ThreadPoolExecutor(3) as pool:
        assert sorted(n for read in pool.map(read_all, range(3)) for n in read) == [*range(100)]
    assert not list((tmp_path / "numbers").iterdir())


def test_workers_are_woken_only_by_a_commit(transactional_db):
    with app.connection_for_read() as connection:
        channel = connection.default_channel
        channel.queue_purge("analysis")
        with suppress(ZeroDivisionError), transaction.atomic():
            wake(Queue.ANALYSIS)
            raise ZeroDivisionError
        with transaction.atomic():
            wake(Queue.ANALYSIS)
            assert channel.queue_purge("analysis") == 0
        assert channel.queue_purge("analysis") == 1
