"""Workers, the store of finished work, and launching DVC."""
