"""Tables in and out: reading cells, importing and exporting."""
