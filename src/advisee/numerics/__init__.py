"""Numerical tools that several analyses share."""
