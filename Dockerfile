# Any Debian-like image with Python 3.11 or later, as python3, and its venv module.
ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS base
# Kernels are compiled for this CPU, not for the one that happens to build the image.
ARG CPU=generic
ENV PATH=/opt/treeserve/bin:$PATH NUMBA_CPU_NAME=${CPU} NUMBA_CPU_FEATURES=""

FROM base AS build
WORKDIR /source
COPY requirements.txt .
RUN python3 -m venv /opt/treeserve && pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md ./
COPY core core
COPY schemas schemas
COPY service service
RUN pip install --no-cache-dir --no-deps . \
    && cd / \
    && NUMBA_CACHE_DIR=/opt/kernels python -c "from core.warmup import warm_up; warm_up()"

FROM base
COPY --from=build /opt/treeserve /opt/treeserve
COPY --from=build /opt/kernels /opt/kernels
RUN useradd --uid 10001 --home-dir /data --no-create-home treeserve \
    && install -d -o 10001 -g 0 -m 770 /data
USER 10001
WORKDIR /data
ENV TREESERVE_HOST=0.0.0.0 TREESERVE_STORE=/data NUMBA_CACHE_DIR=/dev/shm/kernels
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s CMD ["python", "-I", "-c", \
    "import http.client as h, os, sys; c = h.HTTPConnection('127.0.0.1', os.environ.get('TREESERVE_PORT', 8000)); c.request('GET', '/health/ready'); sys.exit(c.getresponse().status != 200)"]
# numba reads only a cache that it could write to, and the root may be read-only.
ENTRYPOINT ["sh", "-c", "cp -R /opt/kernels /dev/shm/ && exec treeserve \"$@\"", "treeserve"]
CMD ["serve"]
