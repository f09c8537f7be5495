"""Files in and out: tables to float columns, and outputs that are never half written."""
