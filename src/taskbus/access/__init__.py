"""Keys, worker tokens and assignment ids: everything that proves who may act."""
