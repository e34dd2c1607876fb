"""Models of accepting advice."""
