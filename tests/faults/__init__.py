"""The fault harness: real workers and a real broker, steady traffic, and seeded faults.

It passes if every key ends with the line that `run` prints, every outcome counts once, and nothing
is left that a member withdrew or of a user who was erased. The tests run its short form, and

    python -m tests.faults --events 20000 --faults 40

the long one. With --brokers 3, every other fault kills a leader of a replicated cluster.
"""
