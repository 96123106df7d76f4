# A causal model: its frames end in the slot.
defaults:
  - bert

name: openai-community/gpt2
