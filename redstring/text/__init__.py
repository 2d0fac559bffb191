"""From files to documents, and from a text to its sentences, chunks and spans."""
