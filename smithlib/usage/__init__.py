"""What sessions did and used over time, and what the tokens cost."""
