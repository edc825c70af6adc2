"""Displays, widgets and magics. No orchestration lives here."""
