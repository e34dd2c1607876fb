"""Simulation, power and routing."""
