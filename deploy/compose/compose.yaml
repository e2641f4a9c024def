# See docs/reference/deployment.md. Run ./configure first: there is no default password.
name: clearlumen

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local  # it rotates

x-variables: &variables
  CLEARLUMEN_DATABASE_URL: postgres://clearlumen:${DATABASE_PASSWORD:?run ./configure}@database/clearlumen
  CLEARLUMEN_BROKER_URL: redis://:${BROKER_PASSWORD:?run ./configure}@broker
  CLEARLUMEN_ALLOWED_HOSTS: ${PORTAL_HOST:?run ./configure}
  CLEARLUMEN_TLS_PROXY: ${SUBNET:-172.30.77}.2
  CLEARLUMEN_METRICS_TOKEN: ${METRICS_TOKEN:?run ./configure}
  CLEARLUMEN_LOG_FORMAT: json
  TZ: ${TZ:-UTC}

# They share one home, and so its objects and keys. Each keeps a host name, to clear up after itself.
x-clearlumen: &clearlumen
  <<: *confined
  image: clearlumen
  pull_policy: never
  init: true
  stop_grace_period: 30s
  environment: *variables
  env_file:
    - path: site.env  # any other settings
      required: false
  volumes: ["home:/var/lib/clearlumen"]
  tmpfs: [/tmp]
  networks: [inside, outside]
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_started}

x-probe: &probe
  interval: 60s
  timeout: 30s
  start_period: 3m

services:
  database:
    <<: *confined
    image: docker.io/library/postgres:15-bookworm
    user: postgres
    environment:
      POSTGRES_USER: clearlumen
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?run ./configure}
    # Failed statements and rows would put patients in its log.
    command: [postgres, -c, max_connections=300, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    shm_size: 256m
    stop_grace_period: 1m
    volumes: ["database:/var/lib/postgresql/data"]
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    networks: [inside]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, clearlumen]
      interval: 5s
      start_period: 5m

  broker:
    <<: *confined
    image: docker.io/library/redis:7.2-bookworm
    user: redis
    # It saves nothing: the database says what is owed.
    command: [redis-server, --save, "", --requirepass, "${BROKER_PASSWORD:?run ./configure}"]
    networks: [inside]

  node:
    <<: *clearlumen
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    hostname: node
    command: [serve, --only, node]
    ports: ["${DICOM_PORT:-11112}:11112"]
    healthcheck: {<<: *probe, test: [CMD, clearlumen, health, node]}

  portal:
    <<: *clearlumen
    hostname: portal
    command: [serve, --only, portal]
    healthcheck: {<<: *probe, test: [CMD, clearlumen, health, portal]}

  delivery:
    <<: *clearlumen
    hostname: delivery
    command: [serve, --only, delivery]
    healthcheck: {<<: *probe, test: [CMD, clearlumen, health, delivery]}

  analysis:
    <<: *clearlumen
    hostname: analysis
    command: [serve, --only, analysis]
    environment: {<<: *variables, CLEARLUMEN_DEVICE: cpu}
    healthcheck: {<<: *probe, test: [CMD, clearlumen, health, analysis]}

  analysis-gpu:
    <<: *clearlumen
    profiles: [gpu]
    image: clearlumen:gpu
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
      args: {EXTRAS: "postgres,redis,s3,gpu"}
    hostname: analysis-gpu
    command: [serve, --only, analysis]
    environment: {<<: *variables, CLEARLUMEN_DEVICE: cuda}
    healthcheck: {<<: *probe, test: [CMD, clearlumen, health, analysis]}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  # For commands: docker compose run --rm clearlumen doctor
  clearlumen:
    <<: *clearlumen
    profiles: [commands]
    restart: "no"
    hostname: commands
    command: [doctor]
    volumes: ["home:/var/lib/clearlumen", "${BACKUPS:-backups}:/var/backups/clearlumen"]
    healthcheck: {disable: true}

  proxy:
    <<: *confined
    image: docker.io/library/caddy:2.11
    user: "10001:10001"
    cap_add: [NET_BIND_SERVICE]  # its program carries this capability, and cannot start without
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      PORTAL_HOST: ${PORTAL_HOST:?run ./configure}
    ports: ["${HTTPS_PORT:-443}:8443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "./tls:/etc/caddy/tls:ro"]
    tmpfs: ["/data:mode=1777", "/config:mode=1777"]
    networks:
      outside: {ipv4_address: "${SUBNET:-172.30.77}.2"}

  # An archive to try things with. Its pages are plain HTTP, so only this machine reaches them.
  orthanc:
    profiles: [orthanc]
    image: docker.io/jodogne/orthanc:1.12.9
    restart: unless-stopped
    security_opt: ["no-new-privileges:true"]
    command: [/etc/orthanc/orthanc.json]
    environment:
      ORTHANC_PASSWORD: ${ORTHANC_PASSWORD:?run ./configure}
    ports: ["127.0.0.1:8042:8042"]
    volumes: ["./orthanc.json:/etc/orthanc/orthanc.json:ro", "orthanc:/var/lib/orthanc/db"]
    networks: [outside]

networks:
  inside:
    internal: true
  outside:
    ipam:
      config:
        - subnet: ${SUBNET:-172.30.77}.0/24
          ip_range: ${SUBNET:-172.30.77}.128/25  # so that nothing else takes the proxy's address

volumes:
  home:
  database:
  backups:
  orthanc:
