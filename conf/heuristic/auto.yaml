# `learned` where terms have definitions, `containment` where there are frames, and else `k_ba`.
# The other options build on this one.
name: auto
evidence: combined # what containment reads; or conceptor, head
weights: null # your own fit of learned
_target_: null # your own function or class; further keys are its arguments
