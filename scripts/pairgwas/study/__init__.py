"""A study's files, as the stages see them."""
