"""Where the corpus scan and the extraction run."""
