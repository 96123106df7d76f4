# A masked model with byte-level subwords.
name: FacebookAI/roberta-base
