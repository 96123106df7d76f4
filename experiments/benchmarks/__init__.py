"""One speed or memory benchmark a module. Each `measure()` returns flat figures."""
