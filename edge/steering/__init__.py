"""From the head's turn or lean to a joystick position, and when that may leave neutral."""
