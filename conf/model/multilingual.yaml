# BERT for about 100 languages.
name: google-bert/bert-base-multilingual-cased
