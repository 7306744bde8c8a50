# Needs DOMAIN, SECRET_KEY and DATABASE_PASSWORD in deploy/.env. See docs/deploying.md.
name: scattergather

x-application: &application
  build: { context: .., dockerfile: deploy/Dockerfile, args: { EXTRAS: "${EXTRAS:-postgres}" } }
  restart: unless-stopped
  init: true
  env_file: [.env] # Any further setting, such as EMAIL_URL.
  environment:
    DATABASE_URL: postgres://scattergather:${DATABASE_PASSWORD:?}@postgres/scattergather
    REDIS_URL: redis://redis:6379/0
    SCATTERGATHER_SECRET_KEY: ${SECRET_KEY:?}
    SCATTERGATHER_SITE_URL: https://${DOMAIN:?}
    SCATTERGATHER_STORAGE: ${SCATTERGATHER_STORAGE:-/files}
    SCATTERGATHER_LOG_LEVEL: ${SCATTERGATHER_LOG_LEVEL:-info}
    HF_HOME: /files/models
    # Only the proxy can reach the web processes, so its forwarding headers are trusted.
    FORWARDED_ALLOW_IPS: "*"
  volumes: ["files:/files"]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *application
    command: [web, --host, 0.0.0.0]
    deploy: { replicas: 2 }
  scatter:
    <<: *application
    command: [worker, scatter]
    deploy: { replicas: 2 }
  preview:
    <<: *application
    command: [worker, preview]
  bulk:
    <<: *application
    command: [worker, bulk]
    deploy: { replicas: 2 }
  schedule:
    <<: *application
    command: [schedule]

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment: { DOMAIN: "${DOMAIN:?}" }
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment: { POSTGRES_USER: scattergather, POSTGRES_PASSWORD: "${DATABASE_PASSWORD:?}" }
    healthcheck: { test: [CMD, pg_isready, -h, localhost, -U, scattergather], interval: 2s, retries: 30 }
    volumes: ["database:/var/lib/postgresql/data"]
  redis:
    image: redis:7
    restart: unless-stopped
    # It holds nothing that the database cannot send again.
    command: [redis-server, --save, ""]

volumes: { certificates: {}, database: {}, files: {} }
