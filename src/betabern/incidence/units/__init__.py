"""The units of a data set: their dates, order, metadata and name."""
