"""Which items deserve a manager's attention: fit on the whole data set, then apply to each item."""
