"""A folder of sessions: finding, listing, searching, writing, copying and checking them. `api.Store` is the way in."""
