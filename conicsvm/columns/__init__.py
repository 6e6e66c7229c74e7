"""From the columns of a table to features, the same way in the shell and in Python."""
