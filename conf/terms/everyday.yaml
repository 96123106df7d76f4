# About 100 terms in several domains, with their relations.
name: everyday
