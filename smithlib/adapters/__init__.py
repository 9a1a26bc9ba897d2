"""Smith as the store of other agent SDKs. Each module needs its own SDK installed. See docs/python.md."""
