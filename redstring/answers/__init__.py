"""Putting a graph to work: the part of it on a topic, and cited answers. See docs/asking.md."""
