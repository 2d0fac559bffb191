"""Turn long documents into a knowledge graph, and measure naming drift."""
