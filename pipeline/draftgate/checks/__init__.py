"""One module per check. A check takes typed inputs and returns an Outcome."""
