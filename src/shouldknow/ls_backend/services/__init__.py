"""The local processes: Label Studio, Redis, the backend and a worker, started and stopped together."""
