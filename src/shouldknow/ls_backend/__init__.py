"""What runs: models, explainers, the HTTP backend, jobs, the store and the command line."""
