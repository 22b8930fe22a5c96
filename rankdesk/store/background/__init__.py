"""Work that runs beside a server, whose pages it must not slow."""
