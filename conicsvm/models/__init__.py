"""What all the model families share: data, coordinates, sequences of programs and results."""
