# A cluster behind one OneBot port. docs/deploying.md says how to make the four secrets.
name: oxherd

x-tokens: &tokens
  OXHERD_ONEBOT_TOKEN: ${OXHERD_ONEBOT_TOKEN:?set it in .env, to the output of openssl rand -hex 24}
  OXHERD_ADMIN_TOKEN: ${OXHERD_ADMIN_TOKEN:?set it in .env, to the output of openssl rand -hex 24}

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local }

x-oxherd: &oxherd
  <<: *service
  build: { context: ., dockerfile: infra/Dockerfile }
  init: true
  environment:
    <<: *tokens
    OXHERD_HOST: 0.0.0.0
    OXHERD_PORT: 8080
    OXHERD_ADMIN_HOST: 0.0.0.0
    OXHERD_ADMIN_PORT: 8081
    OXHERD_DATABASE_URL: postgres://oxherd:${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}@postgres:5432/oxherd
    OXHERD_NATS_URL: nats://oxherd:${NATS_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}@nats:4222
  volumes:
    - ${FLEET_DIR:-./fleet}:/app/fleet:ro
  networks: [front, back]
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8081/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
    interval: 10s
    timeout: 5s
    start_period: 60s
  stop_grace_period: 15s

services:
  postgres:
    <<: *service
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: oxherd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [back]
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the image's first start runs a temporary server on the Unix socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, oxherd]
      interval: 5s
      start_period: 60s
    stop_grace_period: 30s

  nats:
    <<: *service
    image: nats:2.11-alpine
    command: [nats-server, --config, /etc/nats/nats.conf]
    environment:
      NATS_QUOTED_PASSWORD: '"${NATS_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}"'
    volumes: ["./infra/nats/nats.conf:/etc/nats/nats.conf:ro", "nats:/data"]
    networks: [back]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 5s

  hub:
    <<: *oxherd
    command: [hub]
    ports: ["127.0.0.1:${ADMIN_PORT:-8081}:8081"]

  worker:
    <<: *oxherd
    command: [worker]
    deploy: { replicas: "${WORKERS:-2}" }

  nginx:
    <<: *service
    image: nginxinc/nginx-unprivileged:1.28-alpine
    command: [nginx, -p, /tmp, -c, /tmp/nginx.conf, -e, stderr, -g, "daemon off;"]
    environment:
      <<: *tokens
      NGINX_ENVSUBST_OUTPUT_DIR: /tmp
      NGINX_ENVSUBST_FILTER: ^OXHERD_
    volumes: ["./infra/nginx/nginx.conf.template:/etc/nginx/templates/nginx.conf.template:ro"]
    tmpfs: ["/tmp:mode=1777"]
    ports: ["${ONEBOT_LISTEN:-127.0.0.1:8080}:8080"]
    networks: [front]
    ulimits: { nofile: 65536 }
    depends_on:
      worker: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8090/healthz"]
      interval: 10s
    # The image's own signal waits for sockets to close, and these never do.
    stop_signal: SIGTERM

  # With `--profile monitoring`. Prometheus has no sign-in of its own, so only Grafana is published.
  prometheus:
    <<: *service
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes: ["./infra/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    secrets: [admin_token]
    networks: [back, monitoring]

  grafana:
    <<: *service
    profiles: [monitoring]
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/admin_token
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/oxherd.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./infra/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./infra/grafana/dashboards:/etc/grafana/dashboards:ro
    secrets: [admin_token]
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    networks: [monitoring]

secrets:
  admin_token: { environment: OXHERD_ADMIN_TOKEN }

networks:
  front:
  back:
  monitoring:

volumes:
  postgres:
  nats:
  prometheus:
