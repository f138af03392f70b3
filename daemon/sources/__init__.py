"""Where frames come from: live devices, or replayed logs."""
