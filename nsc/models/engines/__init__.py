"""Where the corpus scan, the extraction and other divisible work run."""
