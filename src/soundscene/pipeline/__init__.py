"""What only DVC needs: params.yaml, fingerprints, the store, the stages and the project."""
