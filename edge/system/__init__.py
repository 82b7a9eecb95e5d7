"""The Pi around the daemon: its boot partition, config.txt and the doctor."""
