import os
import resource
from contextlib import contextmanager


@contextmanager
def limit_free_descriptors(free_count):
    """Lower RLIMIT_NOFILE so that this process can open exactly `free_count` more files."""
    original_limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    descriptors = [os.open(os.devnull, os.O_RDONLY) for _ in range(free_count + 1)]
    for descriptor in descriptors:
        os.close(descriptor)
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors[-1], original_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, original_limits)
