"""Building again: what a build can keep of the documents that its store has already."""
