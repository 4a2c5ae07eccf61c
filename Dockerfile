FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
# Queries are checked against .sqlx, so the build needs no database.
ENV SQLX_OFFLINE=true
RUN cargo build --release --locked

FROM debian:bookworm-slim
# curl is for the health check, and the font draws Chinese names in a paper's charts.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --shell /usr/sbin/nologin blindpair
COPY --from=build /src/target/release/blindpair /usr/local/bin/blindpair
USER 10001
WORKDIR /home/blindpair
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/healthz"]
# The image holds no Postgres: give it DATABASE_URL.
ENTRYPOINT ["blindpair"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
