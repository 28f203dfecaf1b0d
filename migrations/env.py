from alembic import context

from migrations import is_described
from models.tables import metadata

connection = context.config.attributes["connection"]
context.configure(connection=connection, target_metadata=metadata, include_name=is_described, render_as_batch=True)
context.run_migrations()
