"""A live project: read Label Studio into the store, assess what is there, and write the result back."""
