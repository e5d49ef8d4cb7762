"""The one reader of tables: text with separators, workbooks and DataFrames."""
