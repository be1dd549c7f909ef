"""From raw text to the pairs of entities that people and models are asked about."""
