"""Label Studio's results, as its exports and its server both give them."""
