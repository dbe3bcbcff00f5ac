"""Infrastructure with no numerical method: types, compilation, threads, checks and notices."""
