"""What is to be solved, as immutable parts and the protocols that they follow."""
