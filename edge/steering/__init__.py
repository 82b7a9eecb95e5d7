"""From the face's position to a joystick position, and when it may leave neutral."""
