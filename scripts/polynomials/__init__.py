"""What `coefficients.py` is made of."""
