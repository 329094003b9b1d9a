"""Services that cannot run in a test, on loopback, as their documentation describes them."""
