# A whole pipeline on one machine: docker compose -f configs/compose.yaml up --build
# Nothing here asks for a password, so every port is published on loopback only.
name: mapstage

x-mapstage: &mapstage
  build: ..
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  # A worker hands its jobs back within 10 seconds of SIGTERM.
  stop_grace_period: 15s
  depends_on:
    nats:
      condition: service_healthy

x-worker-settings: &worker-settings
  NATS_URL: nats://nats:4222
  # It applies when the result stream is first created.
  MAPSTAGE_MAX_BYTES: 10GiB
  # Passed on if it is set where Compose runs. Without it the /v1/ API is shut.
  MAPSTAGE_API_KEY:

services:
  nats:
    image: nats:2.12-alpine
    command: [--config, /etc/nats/mapstage.conf]
    restart: unless-stopped
    ports: ["127.0.0.1:4222:4222"]
    volumes:
      - ./nats.conf:/etc/nats/mapstage.conf:ro
      - nats:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 5s
      start_period: 1m

  worker-1:
    <<: *mapstage
    environment: *worker-settings
    ports: ["127.0.0.1:8080:8080"]

  worker-2:
    <<: *mapstage
    environment: *worker-settings
    ports: ["127.0.0.1:8081:8080"]

  crawlstage:
    <<: *mapstage
    entrypoint: [crawlstage]
    environment:
      NATS_URL: nats://nats:4222
    # The image's check is for a worker.
    healthcheck:
      disable: true

  prometheus:
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/prometheus.yaml, --storage.tsdb.path=/prometheus]
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    depends_on: [prometheus]
    ports: ["127.0.0.1:3000:3000"]
    environment:
      # Anyone who reaches the port may look, and there is no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/mapstage.json
    volumes:
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  nats:
  prometheus:
