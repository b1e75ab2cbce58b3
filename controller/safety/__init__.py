"""What may overrule any policy."""
