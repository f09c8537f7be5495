"""The default tuner: every run informs a model of the program, which chooses the next."""
