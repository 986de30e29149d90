"""The rules, written once as pure functions that run both compiled and as plain Python."""
