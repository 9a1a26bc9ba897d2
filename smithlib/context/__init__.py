"""What a model is sent of a history: its entries in memory, and the paired messages that they make."""
