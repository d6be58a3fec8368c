"""Each language cuts a sentence into words and says which of them name things."""
