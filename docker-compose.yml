# A broker, two workers and the example customers. Ports are published on loopback only.
x-onefold: &onefold
  build:
    context: .
    dockerfile: deploy/Dockerfile
  environment:
    ONEFOLD_BROKERS: kafka:29092
    ONEFOLD_CONFIG: /examples/customers.toml
    ONEFOLD_TOKEN: ${ONEFOLD_TOKEN:-}
  depends_on:
    kafka:
      condition: service_healthy

services:
  kafka:
    image: apache/kafka:4.2.1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INNER://:29092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INNER://kafka:29092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INNER:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INNER
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: /opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server localhost:29092
      interval: 5s
      timeout: 15s
      retries: 30

  worker-1:
    <<: *onefold
    restart: unless-stopped
    ports: ["127.0.0.1:6066:6066"]
    volumes: ["./examples:/examples:ro", "worker-1:/var/lib/onefold"]

  worker-2:
    <<: *onefold
    restart: unless-stopped
    ports: ["127.0.0.1:6067:6066"]
    volumes: ["./examples:/examples:ro", "worker-2:/var/lib/onefold"]

  feed:
    <<: *onefold
    volumes: ["./examples:/examples:ro"]
    command: produce /examples/customers.csv /examples/changes.jsonl

volumes:
  kafka:
  worker-1:
  worker-2:
