"""What the linear and the dual form share in training: epochs, stopping, scaling, and cutting work into chunks."""
