"""Helpers of the tests, and plain references for the tuned kernels."""
