"""The values that every layer shares: entries, refs, times, errors and limits. Nothing here knows a file."""
