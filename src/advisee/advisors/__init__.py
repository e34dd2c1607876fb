"""Calibrated trees, the glass-box model, speech features and item pools."""
