"""Follows the results into a database, and answers from it. No HTTP."""
