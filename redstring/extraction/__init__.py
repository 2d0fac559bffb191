"""From chunks to entities and facts."""
