"""Binary data as a noisy OR of features.

Cell (n, d) is 0 with probability exp(−aₙ (b_d + Σₖ zₙₖ wₖ_d)). Here a is the row's activity, b the
column's base rate, z says which features the row has, and w is a feature's weight in the column.
"""
