"""One module for each command, which connects the other packages and holds no statistics."""
