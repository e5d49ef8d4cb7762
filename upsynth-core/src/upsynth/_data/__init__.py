"""Users' data: data sets, files, and values as JSON."""
