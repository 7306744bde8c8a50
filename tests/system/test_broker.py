from concurrent.futures import ThreadPoolExecutor
from queue import Empty

from kombu import Connection


def test_messages_from_several_senders_each_reach_exactly_one_receiver(tmp_path):
    def create_connection():
        options = {"path": str(tmp_path / "broker.sqlite3")}
        return Connection(transport="scattergather.core.jobs.broker:Transport", transport_options=options)

    def send_messages(start):
        with create_connection() as connection, connection.SimpleBuffer("work") as queue:
            for number in range(start, start + 200):
                queue.put(number)

    def receive_messages(_):
        received = []
        with create_connection() as connection, connection.SimpleBuffer("work") as queue:
            try:
                while True:
                    received.append(queue.get_nowait().payload)
            except Empty:
                return received

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send_messages, range(0, 800, 200)))
        assert sorted(number for batch in pool.map(receive_messages, range(4)) for number in batch) == list(
            range(800)
        )
