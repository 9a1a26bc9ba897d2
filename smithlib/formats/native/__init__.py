"""Writers of the tools' own formats: one module for each tool that can take a session over. They do no I/O."""
