name: shouldknow

x-shouldknow: &shouldknow
  image: shouldknow
  # The backend alone builds it: builds of one tag at the same time can fail with "already exists".
  pull_policy: never
  init: true
  restart: unless-stopped
  volumes: ["home:/data", "./files:/files"]
  environment:
    LABEL_STUDIO_URL: http://label-studio:8080
    LABEL_STUDIO_API_KEY: ${STUDIO_TOKEN:?Copy .env.example to .env and fill it in}
    REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
    SHOULDKNOW_STORE_URL: postgresql://studio:${POSTGRES_PASSWORD:?}@postgres:5432/shouldknow
    # Label Studio takes no webhook address whose host has no dot.
    SHOULDKNOW_BACKEND_URL: http://172.28.0.10:9090
    SHOULDKNOW_PUBLIC_URL: ${BACKEND_PUBLIC_URL:-http://127.0.0.1:9090}
    SHOULDKNOW_STUDIO_PUBLIC_URL: ${STUDIO_PUBLIC_URL:-http://127.0.0.1:8080}
  depends_on:
    label-studio: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, shouldknow, doctor, --quick]
    interval: 2m
    timeout: 1m
    start_period: 1m

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: studio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data", "./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, studio]
      interval: 5s
      retries: 20

  # It holds only work in flight, so it has no volume.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    command: [label-studio, start, --no-browser, --internal-host, 0.0.0.0, --port, "8080", --enable-legacy-api-token]
    ports: ["${LISTEN:-127.0.0.1}:8080:8080"]
    volumes: ["studio:/label-studio/data"]
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: studio
      POSTGRE_USER: studio
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?}
      LABEL_STUDIO_HOST: ${STUDIO_PUBLIC_URL:-http://127.0.0.1:8080}
      # Behind a TLS proxy it sees http, and would refuse every form that comes from https.
      LABEL_STUDIO_CSRF_TRUSTED_ORIGINS: ${STUDIO_PUBLIC_URL:-http://127.0.0.1:8080}
      LABEL_STUDIO_USERNAME: ${STUDIO_EMAIL:?}
      LABEL_STUDIO_PASSWORD: ${STUDIO_PASSWORD:?}
      LABEL_STUDIO_USER_TOKEN: ${STUDIO_TOKEN:?}
      LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK: "true"
      LABEL_STUDIO_COLLECT_ANALYTICS: "false"
      LABEL_STUDIO_LATEST_VERSION_CHECK: "false"
      LABEL_STUDIO_SENTRY_DSN: ""
      LABEL_STUDIO_FRONTEND_SENTRY_DSN: ""
      # Every private address stays shut but the backend's.
      LABEL_STUDIO_USE_DEFAULT_BANNED_SUBNETS: "false"
      LABEL_STUDIO_USER_ADDITIONAL_BANNED_SUBNETS: "0.0.0.0/8,10.0.0.0/8,100.64.0.0/10,127.0.0.0/8,169.254.0.0/16,172.16.0.0/13,172.24.0.0/14,172.28.0.0/29,172.28.0.8/31,172.28.0.11/32,172.28.0.12/30,172.28.0.16/28,172.28.0.32/27,172.28.0.64/26,172.28.0.128/25,172.28.1.0/24,172.28.2.0/23,172.28.4.0/22,172.28.8.0/21,172.28.16.0/20,172.28.32.0/19,172.28.64.0/18,172.28.128.0/17,172.29.0.0/16,172.30.0.0/15,192.0.0.0/24,192.168.0.0/16,198.18.0.0/15,224.0.0.0/3,::/127,::ffff:0:0/96,64:ff9b::/32,2001::/32,2002::/16,fc00::/7,fe80::/10,ff00::/8"
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]
      interval: 10s
      start_period: 5m

  backend:
    <<: *shouldknow
    build: {context: .., dockerfile: docker/Dockerfile}
    command: [shouldknow, serve, --host, 0.0.0.0, --port, "9090"]
    ports: ["${LISTEN:-127.0.0.1}:9090:9090"]
    networks:
      default: {ipv4_address: 172.28.0.10}
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9090/health')"]
      interval: 10s
      start_period: 1m

  aligner:
    <<: *shouldknow
    command: [shouldknow, worker, --queue, align]

  worker:
    <<: *shouldknow
    command: [shouldknow, worker, --queue, align, --queue, bulk]
    deploy:
      replicas: ${WORKERS:-2}

  trainer:
    <<: *shouldknow
    command: [shouldknow, worker, --queue, train]

networks:
  default:
    ipam:
      config: [{subnet: 172.28.0.0/24, ip_range: 172.28.0.128/25}]

volumes:
  home:
  postgres:
  studio:
