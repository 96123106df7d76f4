"""The browser explorer of a layer's states."""
