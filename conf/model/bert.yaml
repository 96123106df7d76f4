# The default. model.name takes any other name or folder.
name: google-bert/bert-base-uncased
