"""The page on which members see their own interests, and control what is done with them."""
