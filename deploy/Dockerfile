# The whole of Aliquot: the tracking server, and the scorer that follows the registry.
# Build from the repository's root. To serve one bundle, serving/Dockerfile is far smaller.
FROM python:3.12-slim
COPY pyproject.toml requirements-dev.txt README.md dvc.yaml /source/
COPY pipelines /source/pipelines
COPY src /source/src
COPY serving/src /source/serving/src
RUN pip install --no-cache-dir --constraint /source/requirements-dev.txt "/source[s3,postgres]" "mlflow[auth]"
RUN useradd --create-home aliquot && install --directory --owner aliquot /study
USER aliquot
WORKDIR /study
