"""What the commands share: Hydra, the console and error messages."""
