"""An Apache Kafka of our own, on loopback."""
