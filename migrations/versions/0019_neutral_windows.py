"""A window with views but no revenue is neutral in the stored scores"""

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

# A new revision has the OpenSearch index take the scores again.
STORE = sa.text("""
    WITH change AS (
        INSERT INTO changes (actor, action, summary)
        VALUES ('Rankdesk', 'rpv', 'Made revenue per view neutral where there is no revenue') RETURNING id
    )
    UPDATE revenue_scores SET figures = :figures, revision = (SELECT id FROM change) WHERE market_id = :market
""")


def upgrade() -> None:
    connection = op.get_bind()
    for market_id, packed in connection.execute(sa.text("SELECT market_id, figures FROM revenue_scores")):
        figures = np.frombuffer(packed, "<f8").reshape(-1, 5).copy()
        scores = figures[:, :3]
        # Only such a window had scores of 0, and its other scores were 1.
        if (scores == 0).any():
            scores[scores == 0] = 1
            connection.execute(STORE, {"figures": figures.tobytes(), "market": market_id})
