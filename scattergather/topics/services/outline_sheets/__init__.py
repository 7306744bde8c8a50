"""The outline as a spreadsheet: its export, and the three-way merge of an edited copy."""
