"""The rate limit that all processes share for a geocoder"""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "geocoder_limits",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("next_call_at", sa.DateTime(timezone=True), nullable=False),
    )
