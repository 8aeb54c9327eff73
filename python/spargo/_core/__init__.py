"""Tensors, their types and devices, and tracing."""
