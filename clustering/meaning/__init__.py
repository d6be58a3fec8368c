"""What texts mean: the encoder, and what is judged by its vectors."""
