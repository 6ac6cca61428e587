"""Chat models behind an OpenAI-compatible server: requests, and reading their replies."""
