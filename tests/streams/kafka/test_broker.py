import asyncio

from aiokafka import AIOKafkaConsumer


def test_a_reader_that_is_cancelled_while_it_closes_does_not_go_on(stream, monkeypatch):
    """Or a task that a rebalance has ended would keep its partitions."""
    stop = AIOKafkaConsumer.stop

    async def work(broker):
        async def read():
            async with broker.read(await broker.whole("pages")):
                pass
            await asyncio.sleep(0.1)

        async def cancelled_at(steps):
            async def stopping(consumer):
                closing.set()
                await stop(consumer)

            closing = asyncio.Event()
            monkeypatch.setattr(AIOKafkaConsumer, "stop", stopping)
            reading = asyncio.create_task(read())
            await closing.wait()
            for _ in range(steps):
                await asyncio.sleep(0)
            reading.cancel()
            await asyncio.wait([reading])
            return reading.cancelled()

        return [await cancelled_at(steps) for steps in range(8)]

    assert stream.use(work) == [True] * 8
