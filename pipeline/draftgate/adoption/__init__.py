"""Setting a project up for the gate, and finding what is amiss with a set-up."""
