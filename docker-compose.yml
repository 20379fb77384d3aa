# Put NEO4J_PASSWORD and PHOSKG_DASHBOARD_PASSWORD in .env, and run `docker compose up`. See docs/operating.md.
name: phoskg

x-environment: &environment
  NEO4J_URI: bolt://neo4j:7687
  NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Choose a password of 8 characters or more, and put it in .env}
  PHOSKG_KEEP_RUNS: ${PHOSKG_KEEP_RUNS:-10}
  TZ: ${TZ:-UTC}

x-phoskg: &phoskg
  build: .
  init: true
  environment: *environment
  volumes:
    - home:/data
    - cache:/cache
    - type: bind
      source: ${PHOSKG_SOURCES:-./sources}
      target: /sources
      read_only: true
      bind:
        create_host_path: false
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    neo4j:
      condition: service_healthy

x-first-run: &first-run
  <<: *phoskg
  # Ends within seconds when nothing has changed.
  command: [retrain, --sources, /sources]

x-scheduler: &scheduler
  <<: *phoskg
  command: [schedule, --cron, "${PHOSKG_CRON:-0 3 * * 0}", --sources, /sources]
  restart: unless-stopped
  healthcheck:
    test: [CMD, phoskg, db, status]
    interval: 60s
    timeout: 30s

x-gpu: &gpu
  profiles: [gpu]
  build:
    context: .
    args:
      TORCH: cu132
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: 1, capabilities: [gpu] }

services:
  neo4j:
    image: neo4j:5.26.30-community
    user: "7474:7474"
    restart: unless-stopped
    stop_grace_period: 2m
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD}
      NEO4J_server_memory_heap_max__size: 1536m
      NEO4J_server_memory_pagecache_size: 512m
      NEO4J_dbms_memory_transaction_total_max: 1024m
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_server_http_enabled: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      # Every Community user is an administrator, and READ mode does not stop LOAD CSV.
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: 0.0.0.0/0,::/0
    ports: ["127.0.0.1:7687:7687"]
    volumes: ["neo4j:/data"]
    healthcheck:
      test: [CMD-SHELL, 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#neo4j/}" cypher-shell "RETURN 1"']
      interval: 15s
      timeout: 30s
      start_period: 3m

  dashboard:
    <<: *phoskg
    command: [dashboard, --host, 0.0.0.0, --port, "8501"]
    restart: unless-stopped
    environment:
      <<: *environment
      PHOSKG_DASHBOARD_PASSWORD: ${PHOSKG_DASHBOARD_PASSWORD:?Choose a password of 12 characters or more, and put it in .env}
    ports: ["127.0.0.1:8501:8501"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/_stcore/health')"]
      interval: 30s
      start_period: 1m

  first-run: *first-run
  scheduler: *scheduler

  first-run-gpu:
    <<: [*gpu, *first-run]
  scheduler-gpu:
    <<: [*gpu, *scheduler]

volumes:
  neo4j:
  home:
  cache:
