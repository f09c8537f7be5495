"""What the loop needs besides, to run a problem that has constraints."""
