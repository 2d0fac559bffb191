"""Reading files, cutting chunks, spotting names and locating spans."""
