"""The price and the dates that each home of a logged page was shown with"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    op.add_column("search_pages", sa.Column("prices", ARRAY(sa.Double)))
    op.add_column("search_pages", sa.Column("check_ins", ARRAY(sa.Date)))
