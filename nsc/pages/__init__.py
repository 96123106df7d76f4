"""What a browser shows: reports, the explorer, and the scripts that they share."""
