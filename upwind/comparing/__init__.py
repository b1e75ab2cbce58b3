"""Policies and settings compared over paired seeds."""
