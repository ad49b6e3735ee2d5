"""Discovery in time order: the calendar, activity, turnover, pauses, and who comes back."""
