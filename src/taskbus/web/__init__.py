"""The desk and the console: static files that use only the public API."""
