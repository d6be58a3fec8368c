"""Ways for events to come in."""
