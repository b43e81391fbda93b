"""The systems that Taskbus is compared with."""
