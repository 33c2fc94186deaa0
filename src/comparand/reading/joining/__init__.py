"""Adding the columns of a table of parcels or buildings to each row, by id."""
