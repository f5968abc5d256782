# Two replicas on PostgreSQL, behind one port. See docs/operations.md.
name: treeserve

services:
  treeserve:
    build: ..
    image: treeserve
    deploy:
      replicas: 2
    environment:
      TREESERVE_STORE: postgresql://treeserve@postgres/treeserve
      PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database.}
      TREESERVE_API_KEY: ${TREESERVE_API_KEY:?Choose the key that may do everything.}
      TREESERVE_PREDICT_KEY: ${TREESERVE_PREDICT_KEY:-}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy

  proxy:
    image: docker.io/library/nginx:1.28-alpine
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    restart: unless-stopped
    depends_on:
      treeserve:
        condition: service_healthy
        restart: true

  postgres:
    image: docker.io/library/postgres:15
    environment:
      POSTGRES_USER: treeserve
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database.}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, treeserve]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
