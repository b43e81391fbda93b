"""The HTTP baseline: what a good team would build on FastAPI and PostgreSQL instead of using Taskbus."""
