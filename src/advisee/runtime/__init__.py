"""Errors, progress, parallel work and safe writes."""
