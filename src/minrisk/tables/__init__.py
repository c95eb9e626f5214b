"""Users' tables: files, frames and arrays behind one interface, and the kinds of their columns."""
