from tests.importers.conftest import path, tool

__all__ = ["path", "tool"]
