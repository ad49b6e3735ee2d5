"""The joint model of several groups that draw on one set of features."""
