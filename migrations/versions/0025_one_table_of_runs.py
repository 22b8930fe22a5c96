"""Every task's runs in job_runs, which is also the queue"""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"

TASK_OF = {"forecasts": "forecast", "learning_runs": "learning"}
# Each of procrastinate's jobs only pointed at a waiting or running row of job_runs, so no work is lost.
DROP_PROCRASTINATE = """
    DROP FUNCTION IF EXISTS procrastinate_fetch_job_v2;
    DROP TABLE IF EXISTS
        procrastinate_events, procrastinate_periodic_defers, procrastinate_jobs, procrastinate_workers;
    DROP FUNCTION IF EXISTS
        procrastinate_defer_jobs_v1, procrastinate_defer_periodic_job_v2, procrastinate_finish_job_v1,
        procrastinate_cancel_job_v1, procrastinate_retry_job_v1, procrastinate_retry_job_v2,
        procrastinate_notify_queue_job_inserted_v1, procrastinate_notify_queue_abort_job_v1,
        procrastinate_trigger_function_status_events_insert_v1,
        procrastinate_trigger_function_status_events_update_v1,
        procrastinate_trigger_function_scheduled_events_v1,
        procrastinate_trigger_abort_requested_events_procedure_v1, procrastinate_unlink_periodic_defers_v1,
        procrastinate_register_worker_v1, procrastinate_unregister_worker_v1,
        procrastinate_update_heartbeat_v1, procrastinate_prune_stalled_workers_v1;
    DROP TYPE IF EXISTS procrastinate_job_to_defer_v1, procrastinate_job_event_type, procrastinate_job_status
"""


def upgrade() -> None:
    _widen_job_runs()
    for table, task in TASK_OF.items():
        _move_runs(table, task)
    op.get_bind().exec_driver_sql(DROP_PROCRASTINATE, execution_options={"no_parameters": True})


def _widen_job_runs() -> None:
    for name, kind, default in (
        ("argument", sa.Text(), ""),
        ("slot", sa.Integer(), "0"),
        ("is_queued", sa.Boolean(), "true"),
        ("progress", sa.Double(), "0"),
        ("heard_at", sa.DateTime(timezone=True), sa.text("clock_timestamp()")),
    ):
        op.add_column("job_runs", sa.Column(name, kind, server_default=default, nullable=False))
    op.execute(
        "UPDATE job_runs SET heard_at = coalesce(finished_at, started_at, queued_at),"
        " progress = (state = 'succeeded')::integer"
    )
    op.drop_constraint(op.f("job_runs_state_check"), "job_runs")
    op.create_check_constraint(
        op.f("job_runs_state_check"),
        "job_runs",
        "state IN ('waiting', 'running', 'succeeded', 'failed', 'cancelled')",
    )
    op.drop_index(op.f("job_runs_job_market_id_day_index"), "job_runs")
    op.create_index(
        op.f("job_runs_job_market_id_argument_day_slot_index"),
        "job_runs",
        ["job", "market_id", "argument", "day", "slot"],
        unique=True,
        postgresql_where=sa.text("asked_by IS NULL"),
    )
    op.create_index(
        op.f("job_runs_state_index"),
        "job_runs",
        ["state"],
        postgresql_where=sa.text("state IN ('waiting', 'running')"),
    )


def _move_runs(table: str, task: str) -> None:
    """Give each row of `table` a run in job_runs. The row keeps its id, which people know it by."""
    op.add_column(table, sa.Column("task_run_id", sa.BigInteger()))
    op.execute(f"UPDATE {table} SET task_run_id = nextval(pg_get_serial_sequence('job_runs', 'id'))")
    op.execute(f"""
        INSERT INTO job_runs (
            id, job, market_id, day, asked_by, is_queued, state, attempts, progress,
            queued_at, started_at, heard_at, finished_at, outcome
        )
        SELECT task_run_id, '{task}', market_id, (started_at AT TIME ZONE 'UTC')::date, asked_by, false,
            CASE state WHEN 'finished' THEN 'succeeded' ELSE state END, 1, progress,
            started_at, started_at, heard_at, CASE WHEN state <> 'running' THEN heard_at END, failure
        FROM {table}
    """)
    op.alter_column(table, "task_run_id", nullable=False)
    op.create_unique_constraint(op.f(f"{table}_task_run_id_key"), table, ["task_run_id"])
    op.create_foreign_key(
        op.f(f"{table}_task_run_id_fkey"), table, "job_runs", ["task_run_id"], ["id"], ondelete="CASCADE"
    )
    for column in ("asked_by", "state", "progress", "started_at", "heard_at", "failure"):
        op.drop_column(table, column)
