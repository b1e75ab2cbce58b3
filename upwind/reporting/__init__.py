"""A log as one page for the site's owner, and as an animation."""
