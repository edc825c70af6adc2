"""A person checks some rows of a map, and the checked rows say how common each label really is."""
