# A lab's shared services. docs/guides/team.md says how to start them. Secrets come from the environment.
name: aliquot

x-aliquot: &aliquot
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?}

x-s3-client: &s3-client
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, postgres, --port, "5432", --username, mlflow]
      interval: 5s

  # Patient data. It has a server of its own, so that the scorer holds no password to the registry's.
  ledger:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: ledger
      POSTGRES_PASSWORD: ${LEDGER_PASSWORD:?}
      PGPORT: "5433"
    volumes: [ledger:/var/lib/postgresql/data]
    ports: ["127.0.0.1:5433:5433"]  # without TLS, so for this host alone
    healthcheck:
      test: [CMD, pg_isready, --host, ledger, --port, "5433", --username, ledger]
      interval: 5s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 gateway checks keys, so only it listens beyond its container.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment: *s3-keys
    volumes: [objects:/data]
    ports: ["${ALIQUOT_ADDRESS:-127.0.0.1}:8333:8333"]

  bucket:
    <<: *aliquot
    restart: on-failure
    depends_on: [s3]
    command: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('aliquot', exist_ok=True)"]
    environment: *s3-client

  mlflow:
    <<: *aliquot
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}
    command:
      - mlflow
      - server
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --app-name=basic-auth
      - --backend-store-uri=postgresql+psycopg2://mlflow@postgres:5432/mlflow
      - --artifacts-destination=s3://aliquot/mlflow
    environment:
      <<: *s3-client
      PGPASSWORD: ${POSTGRES_PASSWORD:?}
      MLFLOW_DISABLE_TELEMETRY: "true"
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_AUTH_CONFIG_PATH: /etc/mlflow-auth.ini
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_ADMIN_PASSWORD:?}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SECRET_KEY:?}
      # A proxy on port 80 or 443 sends the name without a port.
      MLFLOW_SERVER_ALLOWED_HOSTS: >-
        mlflow:5000, localhost, localhost:*, 127.0.0.1, 127.0.0.1:*,
        ${ALIQUOT_HOST:-localhost}, ${ALIQUOT_HOST:-localhost}:*
      # The UI searches with POST, which MLflow refuses from a page at any address but these and localhost.
      MLFLOW_SERVER_CORS_ALLOWED_ORIGINS: >-
        http://${ALIQUOT_HOST:-localhost}, http://${ALIQUOT_HOST:-localhost}:*,
        https://${ALIQUOT_HOST:-localhost}, https://${ALIQUOT_HOST:-localhost}:*
    volumes: [./mlflow-auth.ini:/etc/mlflow-auth.ini:ro]
    ports: ["${ALIQUOT_ADDRESS:-127.0.0.1}:5000:5000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:5000/health')"]
      interval: 10s
      start_period: 60s

  accounts:
    <<: *aliquot
    restart: "no"
    depends_on:
      mlflow: {condition: service_healthy}
    command: [python, -m, aliquot.tracking.accounts]
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: admin
      MLFLOW_TRACKING_PASSWORD: ${MLFLOW_ADMIN_PASSWORD:?}
      MLFLOW_SCORER_PASSWORD: ${MLFLOW_SCORER_PASSWORD:?}

  scorer:
    <<: *aliquot
    depends_on:
      accounts: {condition: service_completed_successfully}
      ledger: {condition: service_healthy}
    command: [aliquot, serve, --host=0.0.0.0, --port=8000]
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: scorer
      MLFLOW_TRACKING_PASSWORD: ${MLFLOW_SCORER_PASSWORD:?}
      ALIQUOT_API_KEY: ${ALIQUOT_API_KEY:?}
      ALIQUOT_LEDGER: postgresql://ledger@ledger:5433/ledger
      PGPASSWORD: ${LEDGER_PASSWORD:?}
    # The settings name the model. The scorer sees none of the study's data.
    volumes:
      - ${ALIQUOT_STUDY:?}/params.yaml:/study/params.yaml:ro
      - ${ALIQUOT_STUDY:?}/dvc.yaml:/study/dvc.yaml:ro
    ports: ["${ALIQUOT_ADDRESS:-127.0.0.1}:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      start_period: 30s

volumes:
  database:
  ledger:
  objects:
