"""What differs between package ecosystems, behind one protocol."""
