"""The actions that create steps, and the pages and exports that show them."""
