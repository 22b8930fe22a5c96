"""The Jobs page, which shows scheduled jobs and runs them on request."""
