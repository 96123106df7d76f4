# The corpus alone; frames stand in for terms that it lacks.
name: corpus
