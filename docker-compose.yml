# Set POSTGRES_PASSWORD, then run `docker compose up --detach`.
# `docker compose logs app` shows the link that creates the first admin.
# In a .env file, put the password in single quotes, so that $ and # stay as they are.

services:
  app:
    build: .
    environment:
      DATABASE_URL: postgres://blindpair@postgres/blindpair
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      # Optional: the address at which people reach the service. Empty means unset.
      BLINDPAIR_PUBLIC_URL:
      # Optional: a proxy on this machine reaches the container from its network's gateway.
      BLINDPAIR_TRUSTED_PROXIES:
      # Optional: the path of a model file. Mount it under `volumes`, and list its keys' variables here.
      BLINDPAIR_MODELS:
    ports:
      # This machine only. Put a proxy that ends TLS in front of it.
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
    user: "10001"
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8080/healthz"]
      interval: 10s
      timeout: 3s
      start_period: 30s
    # Longer than the 10 seconds that requests under way are given.
    stop_grace_period: 15s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  postgres:
    image: postgres:17-bookworm
    # Statements, details and error messages can quote a dialogue, so none is logged.
    command: >-
      postgres -c jit=off -c log_min_messages=log
      -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_DB: blindpair
      POSTGRES_USER: blindpair
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    user: postgres
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - data:/var/lib/postgresql/data
    # Parallel queries need more than Docker's 64 MB.
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the server that runs during the first set-up answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=blindpair]
      interval: 5s
      timeout: 3s
      start_period: 30s
    restart: unless-stopped

volumes:
  data:
