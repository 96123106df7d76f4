# Keeps capitals.
name: google-bert/bert-base-cased
