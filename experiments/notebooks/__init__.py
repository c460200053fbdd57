"""Four short notebooks. The tests run them."""
