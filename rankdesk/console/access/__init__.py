"""Access control for the console: the middleware that checks each request, and the sign-in screens."""
