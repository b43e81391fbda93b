"""Settings, the data folder, the embedded server, and the wiring of processes."""
