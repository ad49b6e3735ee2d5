"""What a goal takes, and what a budget buys."""
