"""Reports, JSON, progress and pictures: everything that shows a result."""
