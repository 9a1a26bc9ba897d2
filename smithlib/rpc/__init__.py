"""JSON-RPC 2.0 over a pair of pipes, on resident sessions. See smith-rpc(7)."""
