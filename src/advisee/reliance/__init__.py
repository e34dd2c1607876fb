"""Descriptive reliance and trust, with intervals."""
