"""What `evaluate` and `score` are made of."""
