# A small scorer fitted to gold relations.
name: learned
