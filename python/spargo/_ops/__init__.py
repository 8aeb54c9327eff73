"""The functions on tensors, a file for each family."""
