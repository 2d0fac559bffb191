"""Sweeps, measures and plots, built on the public API."""
