"""Whether a market's homes need a calendar to be booked"""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"

# It is recorded as a change, so that History shows it. Undoing that is a decision, which no import overrules.
TURN_ON = """
    WITH covered AS (
        UPDATE markets SET needs_calendar = true WHERE id IN (
            SELECT market_id FROM homes LEFT JOIN calendars ON home_id = homes.id WHERE active
            GROUP BY market_id HAVING 5 * count(last_night) >= 4 * count(*)
        ) RETURNING id, name
    )
    INSERT INTO changes (actor, action, summary, details)
    SELECT 'Rankdesk', 'market', 'Made homes with no calendar unbookable in ' || name,
        jsonb_build_object('market', id, 'fields', '{"needs_calendar": [false, true]}'::jsonb)
    FROM covered ORDER BY id
"""


def upgrade() -> None:
    op.add_column("markets", sa.Column("needs_calendar", sa.Boolean))
    op.execute(TURN_ON)
