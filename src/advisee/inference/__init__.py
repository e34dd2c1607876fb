"""Mixed models, moderators and contrasts between conditions."""
