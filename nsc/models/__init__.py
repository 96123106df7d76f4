"""From passages, images and sounds to hidden states."""
