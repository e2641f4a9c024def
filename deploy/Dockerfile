# From the repository's root: docker build -f deploy/Dockerfile -t clearlumen .
ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS build
ARG EXTRAS=postgres,redis,s3
WORKDIR /source
COPY pyproject.toml constraints.txt README.md manage.py ./
COPY clearlumen clearlumen
COPY ml ml
COPY dicom_node dicom_node
COPY webapp webapp
RUN python -m venv /opt/clearlumen \
    && /opt/clearlumen/bin/pip install --no-cache-dir -c constraints.txt ".[${EXTRAS}]"

FROM ${BASE}
# The fonts are for patients' names in the signed PDF.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/clearlumen clearlumen \
    && install -d -o 10001 -g 10001 -m 700 /var/lib/clearlumen /var/backups/clearlumen
COPY --from=build /opt/clearlumen /opt/clearlumen
ENV PATH=/opt/clearlumen/bin:$PATH \
    CLEARLUMEN_HOME=/var/lib/clearlumen \
    CLEARLUMEN_BIND=0.0.0.0
USER 10001:10001
WORKDIR /var/lib/clearlumen
VOLUME /var/lib/clearlumen
EXPOSE 8000 11112
HEALTHCHECK --timeout=20s --start-period=2m CMD ["clearlumen", "health", "--live"]
ENTRYPOINT ["clearlumen"]
CMD ["serve"]
