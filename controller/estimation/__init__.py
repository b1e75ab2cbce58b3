"""Where the source is, given what has been smelt."""
