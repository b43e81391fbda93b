"""Benchmarks of Taskbus and of what it is compared with."""
