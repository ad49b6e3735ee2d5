"""Every guess about a file: its header, its footer, each column's role, its totals."""
