"""Where frames come from: the Pi camera, files and the demo scene."""
