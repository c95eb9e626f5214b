"""Reading and writing table files as people save them."""
