"""Every query, as plain functions of a connection. `models.db.Database` runs them."""
