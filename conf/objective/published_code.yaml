# The weights of the thesis's code, which penalises only degrees above their target.
name: published_code
