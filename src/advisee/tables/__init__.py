"""Read any table, and check it into a trial log or an item table."""
