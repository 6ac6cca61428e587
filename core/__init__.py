"""Types and helpers that every other folder may import. Nothing here imports torch or Prefect."""
