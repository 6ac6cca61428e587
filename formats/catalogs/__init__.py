"""Files of a program's messages: PO, XLIFF, JSON, ARB and YAML."""
