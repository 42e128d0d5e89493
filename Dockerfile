# Any Debian image whose `python` is 3.11 or later and can make a virtual environment.
ARG BASE=docker.io/library/python:3.12-slim-trixie

FROM ${BASE} AS build
# EXTRAS=local adds search by meaning. PIP_INDEX_URL is for a mirror.
ARG EXTRAS=""
ARG PIP_INDEX_URL=""
WORKDIR /source
COPY . .
RUN python -m venv /opt/supportpilot \
    && /opt/supportpilot/bin/pip install --no-cache-dir -c constraints.txt ".${EXTRAS:+[$EXTRAS]}"

FROM ${BASE}
# The client tools are for `supportpilot backup` and `restore`.
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --shell /usr/sbin/nologin supportpilot \
    && install -d -m 1777 /models
COPY --from=build /opt/supportpilot /opt/supportpilot
# Any user may write to /models, since a container often runs as the owner of the company's folder.
ENV PATH=/opt/supportpilot/bin:$PATH HF_HOME=/models
# Mount the folder that holds supportpilot.toml here, and not the file: an editor replaces a file.
WORKDIR /company
USER 10001
EXPOSE 8000
# Not urllib, which would send this through HTTP_PROXY.
HEALTHCHECK --start-period=30s CMD ["python", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["supportpilot"]
CMD ["serve", "--host", "0.0.0.0"]
