"""Networks, data sets, training and evaluation. The only package that imports torch."""
