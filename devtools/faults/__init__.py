"""The fault harness. docs/reliability.md has its method."""
