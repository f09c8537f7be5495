"""One generator of steps per method, and the table that names them."""
