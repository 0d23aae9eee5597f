"""Layouts: each places the nodes and links of one kind of picture, for every format at once."""
