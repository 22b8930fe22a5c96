"""What is for rent: homes, markets, calendars and places, and checks on their data."""
