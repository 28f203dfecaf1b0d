"""Every query, as plain functions of a connection. `models.db.Database` runs them.

The modules here serve every kind of job. Each folder holds one subject.
"""
