# Longline on PostgreSQL and Redis. Start it with deploy/up, which first puts random passwords in .env.
name: longline

x-stores: &stores
  LONGLINE_DATABASE_URL: postgresql://longline:${POSTGRES_PASSWORD:?run deploy/up to generate it}@postgres:5432/longline
  LONGLINE_BROKER_URL: redis://:${REDIS_PASSWORD:?run deploy/up to generate it}@redis:6379/0

# A name with no value is passed on from the shell or from .env, if it is set there. A test checks that every setting
# is here: a key passed on without its server's address would be sent to the public service.
x-settings: &settings
  <<: *stores
  LONGLINE_ALLOW_HOSTS:
  LONGLINE_BROWSER_ARGS:
  LONGLINE_BROWSER_ENDPOINT:
  LONGLINE_BROWSER_GUARD_ADDRESS:
  LONGLINE_BROWSER_IDLE_SECONDS:
  LONGLINE_BROWSER_MEMORY_MB:
  LONGLINE_BROWSER_TABS:
  LONGLINE_CACHE_MB:
  LONGLINE_HOST_CONCURRENCY:
  LONGLINE_LLM_CHUNK_CHARS:
  LONGLINE_LLM_CONCURRENCY:
  LONGLINE_LLM_MODEL:
  LONGLINE_LOG_FORMAT:
  LONGLINE_LOG_LEVEL:
  LONGLINE_MAX_QUEUED_JOBS:
  LONGLINE_OCR_LANGUAGES:
  LONGLINE_REMOVAL_DELAY:
  LONGLINE_RESEARCH_MODEL:
  LONGLINE_RETENTION_DAYS:
  LONGLINE_SEARCH_BACKEND:
  LONGLINE_TRUST_PROXY:
  LONGLINE_USER_AGENT:
  LONGLINE_WEBHOOK_SECRET:
  # Outside services: addresses, then keys.
  LONGLINE_BRAVE_URL:
  LONGLINE_CONTEXT7_URL:
  LONGLINE_DUCKDUCKGO_URL:
  LONGLINE_EXA_URL:
  LONGLINE_EXA_MCP_URL:
  LONGLINE_FIRECRAWL_URL:
  LONGLINE_GITHUB_URL:
  LONGLINE_GREPAPP_URL:
  LONGLINE_JEV_URL:
  LONGLINE_KAGI_URL:
  LONGLINE_KEENABLE_URL:
  LONGLINE_LLM_URL:
  LONGLINE_PARALLEL_URL:
  LONGLINE_PARALLEL_MCP_URL:
  LONGLINE_SEARXNG_URL:
  LONGLINE_SOURCEGRAPH_URL:
  BRAVE_API_KEY:
  CONTEXT7_API_KEY:
  EXA_API_KEY:
  FIRECRAWL_API_KEY:
  GH_TOKEN:
  GITHUB_TOKEN:
  JEVON_KEY:
  KAGI_API_KEY:
  KEENABLE_API_KEY:
  LONGLINE_LLM_API_KEY:
  PARALLEL_API_KEY:
  SOURCEGRAPH_TOKEN:
  TYPESAFE_API_KEY:
  # Hugging Face, for the research model. Its cache is in the data volume.
  HF_ENDPOINT:
  HF_HUB_DISABLE_IMPLICIT_TOKEN:
  HF_HUB_DISABLE_TELEMETRY:
  HF_HUB_DISABLE_XET:
  HF_HUB_DOWNLOAD_TIMEOUT:
  HF_HUB_ETAG_TIMEOUT:
  HF_HUB_OFFLINE:
  HF_TOKEN:
  # The way out, where that is a proxy.
  ALL_PROXY:
  HTTP_PROXY:
  HTTPS_PROXY:
  NO_PROXY:
  SSL_CERT_FILE:

# The host's SSL_CERT_FILE, if there is one, appears at the same path in the container.
x-certificates: &certificates
  type: bind
  source: ${SSL_CERT_FILE:-/dev/null}
  target: ${SSL_CERT_FILE:-/mnt/no-certificates}
  read_only: true

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "5"}

x-longline: &longline
  <<: *service
  build: .
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-check: &check
  interval: 10s
  timeout: 10s
  retries: 5
  start_period: 30s

services:
  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=300]  # The API and each worker hold up to 8.
    shm_size: 256m
    environment:
      POSTGRES_USER: longline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/up to generate it}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *check
      # By TCP, since the server that first sets up the volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, longline]

  redis:
    <<: *service
    image: redis:7.2
    init: true
    user: redis
    # It saves nothing, since the database holds every job. The password stays out of the process list.
    command: [sh, -c, 'printf "requirepass %s\n" "$$REDISCLI_AUTH" > /tmp/redis.conf && exec redis-server /tmp/redis.conf --save ""']
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/up to generate it}
    healthcheck:
      <<: *check
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  migrate:
    <<: *longline
    command: [migrate]
    restart: "no"
    environment: *stores
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *longline
    command: [api, --host, 0.0.0.0, --port, "8737"]
    environment:
      <<: *settings
      LONGLINE_API_KEY: ${LONGLINE_API_KEY:?run deploy/up to generate it}
      LONGLINE_FLOWER_URL: ${LONGLINE_FLOWER_URL:-http://127.0.0.1:${LONGLINE_FLOWER_PORT:-5555}}
      LONGLINE_URL: http://127.0.0.1:8737  # For `docker compose exec api longline jobs`.
    ports: ["127.0.0.1:${API_PORT:-8737}:8737"]
    volumes: [*certificates]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:8737/readyz')"]

  # A worker uses one core. It needs no health check: one that hangs ends itself, and is restarted.
  # Docker's default profile forbids Chromium's sandbox, so the worker confines it with Landlock.
  worker:
    <<: *longline
    command: [worker]
    environment: *settings
    deploy:
      replicas: ${WORKERS:-2}
    volumes: [data:/data, *certificates]

  flower:
    <<: *longline
    command: [flower, --host, 0.0.0.0, --port, "5555"]
    environment:
      <<: *stores
      LONGLINE_FLOWER_PASSWORD: ${LONGLINE_FLOWER_PASSWORD:?run deploy/up to generate it}
    ports: ["127.0.0.1:${LONGLINE_FLOWER_PORT:-5555}:5555"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:5555/healthcheck')"]

  # Add COMPOSE_PROFILES=searxng and LONGLINE_SEARXNG_URL=http://searxng:8080 to .env.
  searxng:
    <<: *service
    image: searxng/searxng:latest  # Its engines break as sites change, so old versions stop working.
    profiles: [searxng]
    environment:
      SEARXNG_SECRET: ${SEARXNG_SECRET:?run deploy/up to generate it}
    volumes: [./deploy/searxng/settings.yml:/etc/searxng/settings.yml:ro]
    healthcheck:
      <<: *check
      test: [CMD, wget, --quiet, --spider, http://127.0.0.1:8080/healthz]

volumes:
  postgres:
  data:
