"""Reading and writing users' files. It knows the model, and nothing of the service."""
