"""What people marked on texts, in one shape for every annotation tool."""
