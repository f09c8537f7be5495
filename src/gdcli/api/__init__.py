"""The Python API: one function per command, and the steps that they share."""
