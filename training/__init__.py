"""The command `train`: fine-tuning, mergers, distilling, and the weights of `auto`'s score."""
