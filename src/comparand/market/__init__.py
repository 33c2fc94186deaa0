"""The kinds of home in a market, and where to buy."""
