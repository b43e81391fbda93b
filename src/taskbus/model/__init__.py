"""What users send and receive, and the checks on it. No I/O."""
