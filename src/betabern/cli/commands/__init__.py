"""One module a command. Its `run` function parses, calls and prints."""
