"""Both halves on two rendered clips that ship with the package."""
