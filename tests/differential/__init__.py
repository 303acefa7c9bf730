"""Compares Threescore's answers with PostgreSQL's, on seeded random tables and queries."""
