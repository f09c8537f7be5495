"""The one loop with its guard, the methods that it runs, and how runs are combined."""
