# docker compose -f compose.yaml -f compose.gpu.yaml up --build
x-gpu: &gpu
  image: shouldknow-gpu
  deploy:
    resources:
      reservations:
        devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

services:
  worker: *gpu
  trainer:
    <<: *gpu
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        TORCH_INDEX: ${TORCH_INDEX:-https://pypi.org/simple}
