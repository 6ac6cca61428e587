"""The parts of the `train` flow."""
