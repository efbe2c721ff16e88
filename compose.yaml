services:
  headcount:
    build: .
    restart: unless-stopped
    # Time for runs to stop cleanly.
    stop_grace_period: 1m
    ports: ["127.0.0.1:3100:3100"]
    environment:
      DATABASE_URL: postgresql://headcount@postgres/headcount
      PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password}
    volumes: ["home:/home/headcount"]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: headcount
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password}
    volumes: ["database:/var/lib/postgresql"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "headcount"]
      interval: 2s
      retries: 30

volumes:
  home:
  database:
