"""A pipe inspected with the torsional mode, from one pair of coils."""
