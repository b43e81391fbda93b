"""Commands that reach the stores themselves, past the API: doctor, backup and restore."""
