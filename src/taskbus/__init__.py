"""Hands tasks to people, by push and by pull."""
