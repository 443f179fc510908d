"""What every benchmark needs: processes, JDKs, the heapreel command, statistics and tables."""
