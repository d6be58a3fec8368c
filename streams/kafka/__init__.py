"""The Kafka client. It knows the topics, and nothing of what their records mean."""
