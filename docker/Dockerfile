FROM python:3.11-slim-bookworm

# Reruns check out commits.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner from the folder that it covers.
RUN useradd --create-home --uid 10001 sheriff \
    && install --directory --owner sheriff --mode 700 /data /certificate /lock

WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY abtests abtests
COPY alerts alerts
COPY ingest ingest
COPY sheriff sheriff
RUN pip install --no-cache-dir --constraint constraints.txt .

USER 10001
WORKDIR /home/sheriff
ENV SHERIFF_DATA_DIR=/data SHERIFF_MACHINE_LOCK=/lock PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
CMD ["sheriff", "serve", "--bind", "0.0.0.0:8000"]
