"""A dataset in Kafka: its topics, its configuration, and the client."""
