"""Change events and queries, as they come in messages: Onefold's own, Debezium's, and Avro."""
