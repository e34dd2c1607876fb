"""The predictor that learns each person: a population model, a Bayesian filter per person, and trees on top."""
