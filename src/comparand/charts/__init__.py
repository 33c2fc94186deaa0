"""Figures in one style. Importing this loads plotly, so results do it only when asked to plot."""
