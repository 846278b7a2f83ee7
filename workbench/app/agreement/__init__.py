"""The parts of the Overview, Versions and Re-anchor pages."""
