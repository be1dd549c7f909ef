"""Django's settings for the Label Studio that `up` runs: its own, with SQLite set up for many people at once."""

import os

# Label Studio's settings read themselves through Django while they load, from the module that this names.
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"

from label_studio.core.settings.label_studio import *  # noqa: F403
from label_studio.core.settings.label_studio import DATABASES

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # Readers and the writer do not wait for each other.
        "init_command": "PRAGMA journal_mode=WAL",
        # A transaction that reads and then writes would fail at once on another's write, whatever the timeout.
        # Label Studio then sleeps for 3 seconds in an import, and runs any other request a second time.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
