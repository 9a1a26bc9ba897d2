"""Finding the lines of search text that match a pattern. Knows nothing of printing."""
