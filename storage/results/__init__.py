"""What the web service reads."""
