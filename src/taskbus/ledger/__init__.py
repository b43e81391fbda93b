"""The SQL record of every task, segment and event. It derives nothing: Redis decides, the ledger keeps."""
