import asyncio

from streams.kafka.broker import Broker
from streams.kafka.publisher import Publisher


def test_a_refusal_in_the_middle_of_a_transaction_only_loses_the_claim(stream, monkeypatch):
    partition_of = Broker.partition_of

    async def slowly(*arguments):
        await asyncio.sleep(0.5)
        return await partition_of(*arguments)

    async def work(broker):
        publishers = [await Publisher.claim(broker, 0) for _ in ("earlier", "later")]
        monkeypatch.setattr(Broker, "partition_of", slowly)
        values = {"profiles": b"1", "recommendations": b"2"}
        taken = [await each.publish(b"key", values) for each in publishers]
        await publishers[1].until_visible()
        for each in publishers:
            await each.close()
        return taken

    assert stream.use(work) == [False, True]
    assert stream.messages("profiles") == [(b"key", b"1")]
