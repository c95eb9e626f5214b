"""Users' tables behind one interface, and the kinds of their columns."""
