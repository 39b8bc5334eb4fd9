"""Races Bugle against other launchers. Run it with scripts/bench."""
