"""What ties the library to DVC: params.yaml, each stage's settings, and the guards around it."""
