"""Schemathesis against a running API whose database has the market Nashville."""

import json
import os
import subprocess
import sys
from pathlib import Path

# The description cannot hold rules between fields, so input that fits it may rightly be refused. And the API
# takes some that does not fit, such as an empty parameter or an id as a number.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,"
    "ignored_auth,unsupported_method"
)


def schemathesis(server, token, home_ids, *options):
    folder = server.log_file.parent
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/openapi.json"]
    command += [f"--header=Authorization: Bearer {token}", f"--checks={CHECKS}", "--no-color", *options]
    settings = {
        "SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("steering.py")),
        "no_proxy": "127.0.0.1",
        "HOME_IDS": json.dumps(home_ids),
    }
    return subprocess.run(command, cwd=folder, env=os.environ | settings, capture_output=True, text=True)
