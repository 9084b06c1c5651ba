# Two hubs on one PostgreSQL: one is active, and the other stands by. docs/reference/postgres.md has the steps.
name: sayso

x-hub: &hub
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    DATABASE_URL: postgres://sayso@postgres:5432/sayso
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:-}
    SLACK_APP_TOKEN: ${SLACK_APP_TOKEN:-}
    TELEGRAM_BOT_TOKEN: ${TELEGRAM_BOT_TOKEN:-}
    DISCORD_BOT_TOKEN: ${DISCORD_BOT_TOKEN:-}
  secrets: [hub_cert, hub_key]
  volumes: ["./docker/config:/etc/sayso:ro"]

services:
  hub-a:
    <<: *hub
    hostname: hub-a
    ports: ["7298:7298"]

  hub-b:
    <<: *hub
    hostname: hub-b
    ports: ["7299:7298"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sayso
      POSTGRES_DB: sayso
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    healthcheck:
      # Over TCP, since the server that sets the database up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sayso]
      interval: 2s
      retries: 30
    volumes: ["database:/var/lib/postgresql/data"]

# These are the PEM texts. A mounted key would keep its owner and mode, and the hubs' user could not read it.
secrets:
  hub_cert:
    environment: HUB_CERT
  hub_key:
    environment: HUB_KEY

volumes:
  database:
