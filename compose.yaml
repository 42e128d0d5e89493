# docs/installing.md has the steps. Settings are read from .env, and the rest from ./company.
x-supportpilot: &supportpilot
  build:
    context: .
    args:
      EXTRAS: ${EXTRAS:-} # local adds search by meaning
  env_file: .env
  environment:
    DATABASE_URL: postgresql://supportpilot@db/supportpilot
    PGPASSWORD: ${POSTGRES_PASSWORD:?add POSTGRES_PASSWORD to .env}
  volumes:
    - ./company:/company:ro
    - models:/models
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  depends_on:
    db:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 40s # requests get 10 s to finish, and then jobs get 20 s

services:
  serve:
    <<: *supportpilot
    ports:
      - 127.0.0.1:8000:8000 # for your TLS proxy

  worker: # serve has one inside; for more, `docker compose up -d --scale worker=2`
    <<: *supportpilot
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    scale: 0

  db:
    image: postgres:17
    environment:
      POSTGRES_USER: supportpilot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?add POSTGRES_PASSWORD to .env}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, supportpilot]
      interval: 3s
      retries: 20
    restart: unless-stopped

volumes:
  data:
  models:
