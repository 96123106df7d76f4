"""Every option of a run, declared once: its name, type, default and checks."""
