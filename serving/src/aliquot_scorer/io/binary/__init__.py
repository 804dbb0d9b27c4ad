"""Tables that are not text. Their libraries run in a child process, under limits of memory and time."""
