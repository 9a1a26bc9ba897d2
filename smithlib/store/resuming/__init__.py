"""Going on with a session in an agent: putting its files back, or handing a branch over as a new session."""
