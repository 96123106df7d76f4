# Half of BERT's depth, and twice its speed.
name: distilbert/distilbert-base-uncased
