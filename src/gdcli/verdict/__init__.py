"""What the end of a run is, whichever method led there."""
