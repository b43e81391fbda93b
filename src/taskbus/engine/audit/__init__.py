"""Checks a workspace's Redis keys against what its records imply.

To cover a new key, give it a line in `shapes.SHAPES` and fill in its entries in `derive.py`.
"""

from taskbus.engine.audit.workspace import audit_workspace

__all__ = ["audit_workspace"]
