"""Assembles statistics into result sections, findings and sentences."""
