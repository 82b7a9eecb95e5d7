"""The running daemon: its loop, status, control socket and log."""
