"""`init --data FOLDER`: the manifest that a folder's names, or a sample sheet, stand for."""
