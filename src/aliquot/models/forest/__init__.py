"""The compiled random forest, and the form that every tree model takes."""
