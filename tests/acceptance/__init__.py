"""Whole scripts as users write them, compared with PostgreSQL under every distribution."""
