"""From readings to similarities."""
