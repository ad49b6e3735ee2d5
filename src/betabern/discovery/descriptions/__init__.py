"""What `describe` says of one data set, of groups and of a pangenome."""
