"""What commands show: results on standard output or in a folder, and everything else on standard error."""
