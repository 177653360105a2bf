"""An oracle for whole ports: problems, a text protocol and verdicts. It needs NumPy alone."""
