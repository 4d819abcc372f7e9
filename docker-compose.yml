# A broker, two workers, Prometheus and Grafana (http://localhost:3000), with invented people flowing.
# Ports are published on loopback only. Set ONEFOLD_TOKEN to use the workers' HTTP lookups.
x-onefold: &onefold
  build:
    context: .
    dockerfile: deploy/Dockerfile
  environment:
    ONEFOLD_BROKERS: kafka:29092
    ONEFOLD_TOKEN: ${ONEFOLD_TOKEN:-}

x-worker: &worker
  <<: *onefold
  command: serve --config /learned/people.toml
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on:
    kafka: {condition: service_healthy}
    learn: {condition: service_completed_successfully}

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

  learn:
    <<: *onefold
    volumes: ["learned:/var/lib/onefold"]
    entrypoint: ["sh", "-c"]
    command:
      - >-
        test -f people.toml || { onefold generate 3000 -o sample.csv &&
        onefold init sample.csv -o people.toml --set service.shards=2 --set service.repair_shards=2; }

  worker-1:
    <<: *worker
    ports: ["127.0.0.1:6066:6066"]
    volumes: ["learned:/learned:ro", "worker-1:/var/lib/onefold"]

  worker-2:
    <<: *worker
    ports: ["127.0.0.1:6067:6066"]
    volumes: ["learned:/learned:ro", "worker-2:/var/lib/onefold"]

  feed:
    <<: *onefold
    entrypoint: ["python", "/examples/feed.py"]
    volumes: ["./examples:/examples:ro"]
    depends_on: [worker-1]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/monitoring:/etc/prometheus:ro"]

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/onefold.json
    volumes:
      - ./deploy/monitoring/dashboard.json:/etc/grafana/dashboards/onefold.json:ro
      - ./deploy/monitoring/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/onefold.yml:ro
      - ./deploy/monitoring/grafana-datasources.yml:/etc/grafana/provisioning/datasources/onefold.yml:ro

volumes:
  kafka:
  learned:
  worker-1:
  worker-2:
