"""What must not be kept or passed on: personal details, private pages, sensitive interests."""
