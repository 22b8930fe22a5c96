"""How many homes a market's website shows on a page"""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.add_column("markets", sa.Column("page_size", sa.Integer, nullable=False, server_default="50"))
