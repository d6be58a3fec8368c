"""From words to terms, as arrays that a batch of pages shares."""
