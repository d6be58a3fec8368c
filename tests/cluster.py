"""Real Kafka nodes that make one cluster, on loopback."""

import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from streams.kafka.local.broker import local_broker


class Cluster:
    def __init__(self, folder, size):
        self.folder, self.id, self.nodes, self.lives = folder, uuid.uuid4(), {}, {}
        with ExitStack() as held:
            sockets = (socket.create_server(("127.0.0.1", 0)) for _ in range(2 * size))
            ports = [held.enter_context(each).getsockname()[1] for each in sockets]
        self.ports = {node: ports[2 * node - 2 : 2 * node] for node in range(1, size + 1)}
        self.bootstrap = ",".join(f"127.0.0.1:{own}" for own, _ in self.ports.values())

    def __enter__(self):
        with ThreadPoolExecutor() as threads:  # None is ready before most of them run.
            list(threads.map(self.start, self.ports))
        return self

    def __exit__(self, *_):
        for node in list(self.nodes):
            self.kill(node)

    def start(self, node):
        (own, controller), size = self.ports[node], len(self.ports)
        voters = (f"{n}@127.0.0.1:{port}" for n, (_, port) in self.ports.items())
        properties = {
            "node.id": node,
            "controller.quorum.voters": ",".join(voters),
            "listeners": f"PLAINTEXT://127.0.0.1:{own},CONTROLLER://127.0.0.1:{controller}",
            "default.replication.factor": size,
            "offsets.topic.replication.factor": size,
            "transaction.state.log.replication.factor": size,
            "transaction.state.log.min.isr": size // 2 + 1,
            "leader.imbalance.check.interval.seconds": 20,
        }
        self.lives[node] = life = ExitStack()
        broker = local_broker(self.folder / f"kafka-{node}", own, properties, cluster=self.id)
        self.nodes[node] = life.enter_context(broker)

    def kill(self, node):
        self.nodes.pop(node).process.kill()
        self.lives.pop(node).close()
