FROM python:3.12-slim-trixie AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/supportpilot \
    && /opt/supportpilot/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.12-slim-trixie
# The client tools are for `supportpilot backup` and `restore`.
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 supportpilot
COPY --from=build /opt/supportpilot /opt/supportpilot
ENV PATH=/opt/supportpilot/bin:$PATH
# Mount the folder that holds supportpilot.toml here, and not the file: an editor replaces a file.
WORKDIR /company
USER 10001
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
ENTRYPOINT ["supportpilot"]
CMD ["serve", "--host", "0.0.0.0"]
