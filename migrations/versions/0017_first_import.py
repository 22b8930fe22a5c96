"""When searches and traffic were first stored, from which retention counts for imported ones"""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    # Rows that are stored already count from now. Postgres notes that once, and rewrites neither table.
    op.add_column(
        "searches",
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
    )
    op.add_column(
        "traffic", sa.Column("received_on", sa.Date, nullable=False, server_default=sa.func.current_date())
    )
