"""The sentences of reports and reasons, in English and Chinese."""
