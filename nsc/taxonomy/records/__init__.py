"""From records, the rows of a table or the objects of JSON and YAML, to concepts and back."""
