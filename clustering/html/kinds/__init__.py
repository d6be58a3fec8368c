"""The kinds of page that are no article, and what each says about its reader."""
