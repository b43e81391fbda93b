"""Delivers the ledger's events to other services over HTTP."""
