"""Text, workbooks and Parquet: from bytes to the raw cells under a header."""
