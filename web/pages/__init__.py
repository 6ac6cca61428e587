"""The pages for people: one to translate, and one to review."""
