"""Databases as sources of tables: SQLite and DuckDB directly, and the others through SQLAlchemy."""
