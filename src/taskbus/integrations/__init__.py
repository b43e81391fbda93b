"""The company's other services: events go out to sinks, and profiles come in from Core."""
