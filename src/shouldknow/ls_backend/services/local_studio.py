"""A private Label Studio, with its data in the home folder."""

import importlib.util
import ipaddress
import os
import sys

from shouldknow.analysis.errors import ServiceError
from shouldknow.ls_backend.services.processes import LOOPBACK, Child
from shouldknow.ls_backend.settings import Settings

LOGIN = "admin@example.com"

_PRIVATE_RANGES = (
    *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"),
    *("192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3", "::/127", "::ffff:0:0/96", "64:ff9b::/32"),
    *("2001::/32", "2002::/16", "fc00::/7", "fe80::/10", "ff00::/8"),
)


def start_studio(settings: Settings, port: int) -> Child:
    if importlib.util.find_spec("label_studio") is None:
        raise ServiceError(
            "Label Studio is not installed here. Install shouldknow with its `studio` extra "
            '(in a clone: pip install ".[studio]"), or attach to your own with --url and --token.'
        )
    secrets = settings.secrets()
    # Label Studio calls no private address by default. Open the backend's and keep the others closed.
    other_loopback = ipaddress.ip_network("127.0.0.0/8").address_exclude(ipaddress.ip_network(LOOPBACK))  # type: ignore[arg-type]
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
        "USE_DEFAULT_BANNED_SUBNETS": "false",
        "USER_ADDITIONAL_BANNED_SUBNETS": ",".join([*_PRIVATE_RANGES, *map(str, other_loopback)]),
    }
    env = os.environ | {f"LABEL_STUDIO_{name}": value for name, value in options.items()}
    command = [sys.executable, "-c", "from label_studio.server import main; main()", "start", "--no-browser"]
    command += ["--internal-host", LOOPBACK, "--port", str(port), "--enable-legacy-api-token"]
    return Child("Label Studio", command, logs=settings.folder("logs"), env=env)
