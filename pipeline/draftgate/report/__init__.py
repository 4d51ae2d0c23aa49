"""The ways in which a report is shown. Nothing else formats output."""
