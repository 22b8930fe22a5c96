"""The search log, events, and dated changes to homes"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"

# Once a statement, not once a row, and never for a new home, so that large imports stay quick. The columns
# are looked up each time, so one that is added later is covered. Writers take turns, so the latest change
# is this one.
KEEP_CHANGES = """
CREATE FUNCTION keep_home_changes() RETURNS trigger LANGUAGE plpgsql SET jit = off AS $body$
BEGIN
    IF NOT EXISTS (SELECT FROM old_homes) THEN
        RETURN NULL;
    END IF;
    EXECUTE format(
        'INSERT INTO home_changes AS kept (home_id, revision, since, before)
        SELECT id, (SELECT max(id) FROM changes), was.revision,
            (''{'' || concat_ws('','', %s) || ''}'')::jsonb
        FROM old_homes AS was JOIN new_homes AS now USING (id)
        ON CONFLICT (home_id, revision) DO UPDATE SET before = excluded.before || kept.before',
        (
            SELECT string_agg(
                format(
                    'CASE WHEN was.%1$I IS DISTINCT FROM now.%1$I
                    THEN %2$L || coalesce(to_json(was.%1$I)::text, ''null'') END',
                    attname, to_json(attname) || ':'
                ),
                ', '
            )
            FROM pg_attribute
            WHERE attrelid = TG_RELID AND attnum > 0 AND NOT attisdropped
                AND attname NOT IN ('id', 'revision')
        )
    );
    RETURN NULL;
END $body$;

CREATE TRIGGER keep_changes AFTER UPDATE ON homes REFERENCING OLD TABLE AS old_homes NEW TABLE AS new_homes
FOR EACH STATEMENT EXECUTE FUNCTION keep_home_changes();

CREATE FUNCTION forget_home_changes() RETURNS trigger LANGUAGE plpgsql AS $body$
BEGIN
    DELETE FROM home_changes WHERE home_id IN (SELECT id FROM old_homes);
    RETURN NULL;
END $body$;

CREATE TRIGGER forget_changes AFTER DELETE ON homes REFERENCING OLD TABLE AS old_homes
FOR EACH STATEMENT EXECUTE FUNCTION forget_home_changes();
"""


def upgrade() -> None:
    op.create_table(
        "events",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("occurred_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("received_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("market_id", sa.BigInteger(), nullable=True),
        sa.Column("revenue", sa.Double(), nullable=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("search_id", sa.Text(collation="C"), nullable=True),
        sa.Column("visitor_id", sa.Text(collation="C"), nullable=True),
        sa.Column("booking_id", sa.Text(collation="C"), nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("sent_by", sa.Text(), nullable=False),
        sa.CheckConstraint("source IN ('sent', 'import', 'simulated')", name=op.f("events_source_check")),
        sa.PrimaryKeyConstraint("id", name=op.f("events_pkey")),
    )
    op.create_index(
        op.f("events_booking_id_type_index"),
        "events",
        ["booking_id", "type"],
        unique=True,
        postgresql_where=sa.text("booking_id IS NOT NULL"),
    )
    op.create_index(
        op.f("events_market_id_occurred_at_index"), "events", ["market_id", "occurred_at"], unique=False
    )
    op.create_index(
        op.f("events_search_id_index"),
        "events",
        ["search_id"],
        unique=False,
        postgresql_where=sa.text("search_id IS NOT NULL"),
    )
    op.create_index(
        op.f("events_visitor_id_index"),
        "events",
        ["visitor_id"],
        unique=False,
        postgresql_where=sa.text("visitor_id IS NOT NULL"),
    )
    op.create_table(
        "home_changes",
        sa.Column("home_id", sa.Text(collation="C"), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("before", postgresql.JSONB(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("home_id", "revision", name=op.f("home_changes_pkey")),
    )
    op.create_table(
        "search_pages",
        sa.Column("search_id", sa.Text(collation="C"), nullable=False),
        sa.Column("first_position", sa.Integer(), nullable=False),
        sa.Column("shown_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("latency_ms", sa.REAL(), nullable=True),
        sa.Column("home_ids", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("search_id", "first_position", name=op.f("search_pages_pkey")),
    )
    op.create_table(
        "searches",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("searched_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("market_id", sa.BigInteger(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("visitor_id", sa.Text(collation="C"), nullable=True),
        sa.Column("experiment", sa.Text(), nullable=True),
        sa.Column("arm", sa.Text(), nullable=True),
        sa.Column("randomized", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("version_id", sa.BigInteger(), nullable=True),
        sa.Column("strategy", sa.Text(), nullable=True),
        sa.Column("revision", sa.BigInteger(), nullable=True),
        sa.Column("latitude", sa.Double(), nullable=True),
        sa.Column("longitude", sa.Double(), nullable=True),
        sa.Column("total", sa.Integer(), nullable=True),
        sa.Column("latency_ms", sa.REAL(), nullable=True),
        sa.Column("options", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.CheckConstraint(
            "source IN ('search', 'rerank', 'import', 'simulated')", name=op.f("searches_source_check")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("searches_pkey")),
    )
    op.create_index(
        op.f("searches_experiment_index"),
        "searches",
        ["experiment"],
        unique=False,
        postgresql_where=sa.text("experiment IS NOT NULL"),
    )
    op.create_index(
        op.f("searches_market_id_searched_at_index"), "searches", ["market_id", "searched_at"], unique=False
    )
    op.create_index(
        op.f("searches_visitor_id_index"),
        "searches",
        ["visitor_id"],
        unique=False,
        postgresql_where=sa.text("visitor_id IS NOT NULL"),
    )
    op.get_bind().exec_driver_sql(KEEP_CHANGES, execution_options={"no_parameters": True})
