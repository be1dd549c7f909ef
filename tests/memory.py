import tracemalloc


def with_peak_bytes(work):
    """Return what `work` returns, and the most memory that it held."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
