"""Runs files of PostgreSQL's regression suite on Threescore and on PostgreSQL. See README.md."""
