"""What every stage needs: errors, compilation, files, tables, the config."""
