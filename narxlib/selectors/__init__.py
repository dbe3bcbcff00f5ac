"""The structure selectors, one file a family."""
