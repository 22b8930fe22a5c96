"""Revoking access to Rankdesk's tables from the roles of a hosting provider's public data API.

By default Supabase grants everything that is made in `public` to the roles behind its anonymous key. Other
programs' objects, other roles' grants and the default privileges themselves are left as they are.
"""

from collections.abc import Collection

from sqlalchemy import Connection, text

from models import Base

API_ROLES = ["anon", "anonymous", "authenticated"]

_OBJECTS = """
    SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace(quote_ident(current_schema()))
    UNION ALL SELECT oid FROM pg_proc WHERE pronamespace = to_regnamespace(quote_ident(current_schema()))
"""
# Anyone may call a function unless that is revoked from PUBLIC too. A revocation takes the owner's rights.
_REVOCATIONS = """
    WITH tables AS (
        SELECT oid FROM pg_class
        WHERE relname = ANY(:tables) AND pg_table_is_visible(oid)
    ), own AS (
        SELECT 'TABLE ' || oid::regclass AS name, relowner AS owner, relacl AS acl, '' AS besides
        FROM pg_class
        WHERE oid = ANY(CAST(:created AS oid[])) OR oid IN (TABLE tables) OR relkind = 'S' AND oid IN (
            SELECT objid FROM pg_depend
            WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjid IN (TABLE tables)
        )
        UNION ALL
        SELECT 'ROUTINE ' || oid::regprocedure, proowner, proacl, ', PUBLIC'
        FROM pg_proc
        WHERE oid = ANY(CAST(:created AS oid[]))
            OR proname = ANY(:functions) AND pg_function_is_visible(oid)
    )
    SELECT 'REVOKE ALL ON ' || name || ' FROM ' || string_agg(DISTINCT quote_ident(rolname), ', ')
        || besides || ' CASCADE'
    FROM own, aclexplode(acl) JOIN pg_roles ON pg_roles.oid = grantee
    WHERE rolname = ANY(:roles) AND rolname <> current_user AND grantor = owner AND grantee <> owner
        AND pg_has_role(owner, 'USAGE')
    GROUP BY name, besides
"""
# The functions that the migrations create. The tables are known from the models.
FUNCTIONS = ["keep_home_changes", "forget_home_changes"]


def schema_objects(connection: Connection) -> set[int]:
    """Return the oids of the tables, sequences, views and functions in the schema that migrations use."""
    return set(connection.scalars(text(_OBJECTS)))


def needed_revocations(connection: Connection, created: Collection[int] = ()) -> list[str]:
    """List the REVOKE statements still needed for Rankdesk's objects, and for the oids in `created`."""
    roles = {"roles": API_ROLES}
    if not connection.scalar(text("SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = ANY(:roles))"), roles):
        return []
    objects = {"tables": [*Base.metadata.tables, "alembic_version"], "functions": FUNCTIONS}
    return list(connection.scalars(text(_REVOCATIONS), roles | objects | {"created": list(created)}))


def revoke_api_access(connection: Connection, created: Collection[int] = ()) -> None:
    """Run `needed_revocations` inside the connection's transaction."""
    if statements := needed_revocations(connection, created):
        connection.exec_driver_sql("; ".join(statements), execution_options={"no_parameters": True})
