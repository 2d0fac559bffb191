"""All that knows English: the spotter, the linking rules and their word lists."""
