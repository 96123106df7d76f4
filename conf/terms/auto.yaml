# The corpus's own characteristic terms, terms.count of them.
name: auto
count: 50
