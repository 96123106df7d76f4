# A causal model: its frames end in the slot.
name: openai-community/gpt2
