# See "Docker" in docs/operating.md.
name: sheriff

x-image: &image
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  DATABASE_URL: postgres://sheriff:${POSTGRES_PASSWORD}@postgres:5432/sheriff
  CELERY_BROKER_URL: redis://redis:6379/0

x-service: &service
  <<: *image
  env_file: .env
  environment: *settings
  volumes: ["data:/data"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *service
    command: [sheriff, serve, --role, web, --bind, "0.0.0.0:8000"]
    environment:
      <<: *settings
      SHERIFF_INTERNAL_HOSTS: web,${SHERIFF_INTERNAL_HOSTS:-}
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=4)"]
      interval: 10s
      start_period: 60s

  # It also holds Dask's scheduler, while there are reruns.
  worker:
    <<: *service
    command: [sheriff, serve, --role, worker]
    environment:
      <<: *settings
      SHERIFF_RUNNER_BIND: "0.0.0.0:8786"
    volumes: ["data:/data", "lock:/lock"]
    networks: [default, runners]

  timer:
    <<: *service
    command: [sheriff, serve, --role, timer]

  certificate:
    <<: *service
    command: [sheriff, suite, certificate, /certificate/runner.pem]
    volumes: ["data:/data", "certificate:/certificate"]
    restart: "no"

  # Benchmarks run here, so it has none of the service's settings or data, and no route to the database.
  dask:
    <<: *image
    command: [sheriff, runner, --scheduler, "worker:8786", --certificate, /certificate/runner.pem, --name, dask]
    volumes: ["checkouts:/data", "certificate:/certificate:ro", "lock:/lock"]
    networks: [runners]
    depends_on:
      certificate: {condition: service_completed_successfully}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sheriff
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?copy example.env to .env and choose a password}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sheriff]
      interval: 3s
      start_period: 60s

  # A message only wakes a worker, so Redis keeps nothing.
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s

networks:
  runners:

volumes:
  certificate:
  checkouts:
  data:
  lock: # Keeps two benchmarks from running on this host at once.
  postgres:
