"""Opening the files that users name, and making new ones."""
