# Build from the repository's root: docker build -f docker/Dockerfile .
FROM python:3.11-slim-bookworm AS build
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN python -m venv /opt/shouldknow && pip install --no-cache-dir uv
WORKDIR /source
COPY requirements.lock .
RUN /opt/shouldknow/bin/pip install --no-cache-dir --index-url "$TORCH_INDEX" "$(grep -m1 -oE '^torch==[^ ]+' requirements.lock)"
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN uv pip install --no-cache --compile-bytecode --python /opt/shouldknow/bin/python --constraint requirements.lock ".[postgres]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home shouldknow && install -d -o shouldknow -m 700 /data
COPY --from=build /opt/shouldknow /opt/shouldknow
ENV PATH=/opt/shouldknow/bin:$PATH SHOULDKNOW_HOME=/data HF_HOME=/data/hub
USER shouldknow
VOLUME /data
CMD ["shouldknow", "--help"]
