"""Binary data as an OR of binary features."""
