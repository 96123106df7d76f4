# A small sentence encoder with no output head.
name: sentence-transformers/all-MiniLM-L6-v2
