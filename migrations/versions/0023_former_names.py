"""The names that markets and areas had, by which links and saved searches still find them"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0023"
down_revision = "0022"

FROM_HISTORY = """
    UPDATE markets SET former_names = ARRAY(
        SELECT details #>> '{fields,name,0}' FROM changes
        WHERE action = 'market' AND details ->> 'market' = markets.id::text
            AND details #>> '{fields,name,0}' IS NOT NULL
        ORDER BY id
    )
"""


def upgrade() -> None:
    for table in ("markets", "areas"):
        op.add_column(table, sa.Column("former_names", ARRAY(sa.Text), nullable=False, server_default="{}"))
    op.execute(FROM_HISTORY)
    op.execute("UPDATE areas SET former_names = ARRAY[code] WHERE name <> code")
