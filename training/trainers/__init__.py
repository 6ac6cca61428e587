"""Training: one loop, and a `Trainer` for each method. These modules import torch."""
