"""The Python client. Its logic is written once, as plans that a blocking or an asyncio driver runs."""
