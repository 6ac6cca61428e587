"""What a worker computes for one chunk of each stage. None of it touches the database."""
