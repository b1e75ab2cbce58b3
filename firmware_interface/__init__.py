"""The wire protocol between the host and a microcontroller."""
