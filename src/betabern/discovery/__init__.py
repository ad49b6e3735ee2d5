"""Forecasts, backtests, planning and the classical estimators."""
