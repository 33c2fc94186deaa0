"""What each attribute adds to a log price, and the price level over time."""
