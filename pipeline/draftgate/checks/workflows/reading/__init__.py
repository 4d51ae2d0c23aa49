"""What a workflow's jobs would do, read without running them."""
