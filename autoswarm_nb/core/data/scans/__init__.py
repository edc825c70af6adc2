"""Tables that are too large to hold in memory, scanned where they lie."""
