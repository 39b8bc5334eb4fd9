"""Yardsticks for bugle-fabric, which share no code with it."""
