"""A private Label Studio, with its data in the home folder."""

import importlib.util
import os
import sys

from shouldknow.analysis.core.errors import ServiceError
from shouldknow.ls_backend.services.processes import LOOPBACK, Child
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_config.ml_backend import settings_to_reach

LOGIN = "admin@example.com"


def start_studio(settings: Settings, port: int) -> Child:
    """Start Label Studio on loopback, and return without waiting for it."""
    if importlib.util.find_spec("label_studio") is None:
        raise ServiceError(
            "Label Studio is not installed here. Install shouldknow with its `studio` extra "
            '(in a clone: pip install ".[studio]"), or attach to your own with --url and --token.'
        )
    secrets = settings.secrets()
    options = {
        "BASE_DATA_DIR": str(settings.folder("label-studio")),
        "USERNAME": LOGIN,
        "PASSWORD": secrets.studio_password,
        "USER_TOKEN": secrets.studio_token,
        "DISABLE_SIGNUP_WITHOUT_LINK": "true",
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        **settings_to_reach(LOOPBACK),
    }
    env = os.environ | {f"LABEL_STUDIO_{name}": value for name, value in options.items()}
    env.setdefault("DJANGO_SETTINGS_MODULE", f"{__package__}.studio_settings")
    command = [sys.executable, "-c", "from label_studio.server import main; main()", "start", "--no-browser"]
    command += ["--internal-host", LOOPBACK, "--port", str(port), "--enable-legacy-api-token"]
    return Child("Label Studio", command, logs=settings.folder("logs"), env=env)
