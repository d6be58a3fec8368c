# Kafka, workers and the web service on one machine. See docs/operations.md.
#
#     docker compose up --detach --scale worker=2
name: ashiato

x-ashiato: &ashiato
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  depends_on:
    kafka:
      condition: service_healthy
  volumes:
    # Workers that share the volume each lock a folder of their own in it.
    - data:/data
    - ./config:/config:ro

x-settings: &settings
  ASHIATO_KAFKA__BOOTSTRAP: kafka:19092
  ASHIATO_CATALOG: ${ASHIATO_CATALOG:-}
  ASHIATO_TEXT__NG_WORDS: ${ASHIATO_TEXT__NG_WORDS:-}
  ASHIATO_DAY__TIMEZONE: ${ASHIATO_DAY__TIMEZONE:-}

services:
  kafka:
    image: apache/kafka:4.1.2 # Runs as appuser.
    restart: unless-stopped
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    # Once it is given any setting, the image drops all of its own.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: /opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server 127.0.0.1:9092
      interval: 15s
      timeout: 15s
      start_period: 60s

  worker:
    <<: *ashiato
    command: worker
    environment:
      <<: *settings
      # For a Prometheus on the compose network. The port is not published.
      ASHIATO_METRICS__HOST: 0.0.0.0
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/healthz')"]
      interval: 15s
      timeout: 5s
      start_period: 60s

  web:
    <<: *ashiato
    command: web
    ports:
      - 127.0.0.1:8000:8000
    environment:
      <<: *settings
      ASHIATO_WEB__HOST: 0.0.0.0
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 5s
      start_period: 60s

volumes:
  kafka:
  data:
