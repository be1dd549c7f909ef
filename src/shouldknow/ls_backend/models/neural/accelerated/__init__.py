"""Faster copies of a network: ONNX, and 8 bits."""
