"""What happened in a run: its events, and what derives from them."""
