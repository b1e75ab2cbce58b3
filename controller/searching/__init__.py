"""The search for a source: running a policy, confirming and declaring."""
