"""The manager's page: plain HTML behind a login, for someone who does not use a terminal."""
