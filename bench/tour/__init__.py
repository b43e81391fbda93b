"""One use of every route and command, for the measure `wide`."""
