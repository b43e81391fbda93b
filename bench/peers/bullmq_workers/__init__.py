"""BullMQ workers that do nothing with their jobs, for Python and for Node."""
