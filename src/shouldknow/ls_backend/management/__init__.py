"""What the manager's page shows and does, apart from HTTP. None of it is public."""
