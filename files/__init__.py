"""What `translate` is made of: its inputs and outputs, and keeping people's edits."""
