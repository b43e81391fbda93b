_KEY = {"workspace": "claims", "keyId": "3f9a1c07be42", "key": "tbk_claims_5d41402abc"}

EXAMPLES = {
    "WorkspaceDraft": {"name": "claims"},
    "Workspace": {"name": "claims", "exists": True, "usedBy": ["sink web"]},
    "WorkspaceKey": _KEY,
}
