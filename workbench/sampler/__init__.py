"""A hand-held nose's button, pump, valve and LEDs: one cycle, for sniffs and for recording."""
