"""What every stage needs: errors, the config, files, threads and compilation."""
