"""Files to an `Incidence`, or to a table of counts."""
