"""What every other part needs: errors, messages, files, settings and threads."""
