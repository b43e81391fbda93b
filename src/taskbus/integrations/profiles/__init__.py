"""Workers' profiles, fetched from Core."""
