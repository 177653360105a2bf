"""The commands of bench.py that measure, one job a file."""
