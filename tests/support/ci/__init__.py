"""What the tests of tests/workflows run the workflows on."""
