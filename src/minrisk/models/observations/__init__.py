"""Which rows are separate observations, and which only repeat one."""
