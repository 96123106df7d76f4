# New terms to place, as nsc.extend does: PATH.taxonomy.tsv, PATH.new.tsv and PATH.gold.tsv.
name: expansion
path: null
