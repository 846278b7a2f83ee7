"""The live store: SQLite in the workspace, or PostgreSQL when `WORKBENCH_DATABASE_URL` is set."""

from labeling.store.opening import accept, reading, writing

__all__ = ["accept", "reading", "writing"]
