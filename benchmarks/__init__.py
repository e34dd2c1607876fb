"""Advisee measured beside what a user would run instead. See docs/benchmarks.md."""
