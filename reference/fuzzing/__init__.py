"""Bad input, made from good. test_bad_input.py takes a few cases, and `make fuzz` many."""
