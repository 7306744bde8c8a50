"""Running a site: its status, its backups and its housekeeping."""
