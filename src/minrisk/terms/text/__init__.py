"""Families for documents and other bags of counts."""
