"""The commands that work on users' files: translate, combine, review and forget."""
