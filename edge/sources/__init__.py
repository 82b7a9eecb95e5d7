"""Where frames come from: the Pi camera, webcams, files, pipes and the demo scene."""
