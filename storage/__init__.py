"""SQLite through sqlite-utils: the open days of the stream, and results."""
