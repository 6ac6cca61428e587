"""The version of this code. An editable install's metadata keeps the one it was installed at."""

VERSION = "0.2.0"
