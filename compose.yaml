# Needs VALKEY_PASSWORD and POSTGRES_PASSWORD, in the environment or in .env: see docs/operations.md.
name: taskbus

services:
  taskbus:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 20s
    ports: ["127.0.0.1:8000:8000"]
    environment:
      TASKBUS_REDIS_URL: redis://:${VALKEY_PASSWORD:?choose a password of letters and digits}@valkey
      TASKBUS_DATABASE_URL: postgresql://taskbus:${POSTGRES_PASSWORD:?choose a password of letters and digits}@postgres/taskbus
    volumes: ["taskbus:/data"]
    depends_on:
      valkey: { condition: service_healthy }
      postgres: { condition: service_healthy }

  valkey:
    # The major version of the image's own server, which loads this one's snapshots.
    image: valkey/valkey:8
    restart: unless-stopped
    command: >-
      valkey-server --requirepass ${VALKEY_PASSWORD:?}
      --appendonly yes --appendfsync always --maxmemory-policy noeviction --save ""
      --hash-max-listpack-value 2048 --repl-diskless-sync-delay 0
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?}
    volumes: ["valkey:/data"]
    healthcheck:
      test: valkey-cli ping | grep -q PONG
      interval: 2s
      start_period: 5m

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: taskbus
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, since the server that initialises a new volume listens only on a socket.
      test: pg_isready --host 127.0.0.1 --username taskbus
      interval: 2s
      start_period: 5m

volumes:
  taskbus:
  valkey:
  postgres:
