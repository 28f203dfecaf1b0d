import threading
from concurrent.futures import ThreadPoolExecutor
from queue import Empty

import kombu
import psutil
import pytest


@pytest.fixture
def connect(tmp_path):
    options = {"transport": "common.queue.filebroker:Transport", "transport_options": {"folder": str(tmp_path)}}
    return lambda: kombu.Connection("filesystem://localhost", **options)


def test_each_message_goes_whole_and_in_order_to_one_reader(connect):
    with connect() as connection:
        for number in range(200):
            connection.SimpleQueue("jobs").put({"number": number, "padding": "x" * 10_000})

    def drain(_):
        numbers = []
        with connect() as connection, pytest.raises(Empty):
            queue = connection.SimpleQueue("jobs", no_ack=True)
            while True:
                numbers.append(queue.get_nowait().payload["number"])
        return numbers

    with ThreadPoolExecutor(3) as pool:
        shares = list(pool.map(drain, range(3)))
    assert sorted(number for share in shares for number in share) == list(range(200))
    assert all(share == sorted(share) for share in shares)


def test_a_listener_that_waits_is_woken(connect):
    with connect() as listener, connect() as sender:
        threading.Timer(0.1, sender.SimpleQueue("jobs").put, ["hello"]).start()
        assert listener.SimpleQueue("jobs", no_ack=True).get(timeout=60).payload == "hello"


def test_events_reach_every_listener_and_do_not_pile_up_for_a_dead_one(connect, monkeypatch):
    exchange = kombu.Exchange("events", "fanout")
    with connect() as connection:
        queues = [kombu.Queue(name, exchange)(connection.default_channel) for name in ("one", "two")]
        for queue in queues:
            queue.declare()
        producer = connection.Producer(exchange=exchange)
        producer.publish("first")
        assert [queue.get(no_ack=True).payload for queue in queues] == ["first", "first"]
        monkeypatch.setattr(psutil, "pid_exists", lambda _: False)
        producer.publish("second")
        assert [queue.get(no_ack=True) for queue in queues] == [None, None]
