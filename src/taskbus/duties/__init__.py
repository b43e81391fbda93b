"""Background work. Each duty is one pass that tests can call; `runner` repeats them."""
