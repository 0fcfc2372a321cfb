"""What each page puts on its board."""
