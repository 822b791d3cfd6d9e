"""The right poses, worked out with NumPy and none of posetape's code."""
