# Positive against negative eigenvalues of parent - child.
name: sign_ratio
