"""From text to a reading: its terms, phrases and listed words."""
