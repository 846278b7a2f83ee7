"""Time every feature as a command, from Python and on a page."""
