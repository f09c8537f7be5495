"""Formula text to fast functions with exact derivatives. The only importer of SymPy."""
