"""Members in the search log and in events, and recommendations in the log"""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    of_members = sa.text("member_id IS NOT NULL")
    for table, columns in (("searches", ["member_id"]), ("events", ["member_id", "type", "occurred_at"])):
        op.add_column(table, sa.Column("member_id", sa.Text(collation="C"), nullable=True))
        op.create_index(
            op.f(f"{table}_{'_'.join(columns)}_index"), table, columns, postgresql_where=of_members
        )
    op.add_column("searches", sa.Column("personal", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.drop_constraint(op.f("searches_source_check"), "searches")
    op.create_check_constraint(
        op.f("searches_source_check"),
        "searches",
        "source IN ('search', 'rerank', 'recommendation', 'import', 'simulated')",
    )
