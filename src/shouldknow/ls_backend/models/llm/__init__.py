"""An LLM behind an OpenAI-compatible endpoint, as a model. Nothing here imports torch."""
