"""The models behind a forecast, their constants, and counts drawn from them."""
