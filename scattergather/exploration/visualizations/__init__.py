"""Visualizations of a step (treemap, timeline, cluster tree and map) and the trail diagram."""
