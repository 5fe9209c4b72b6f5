"""The linear perceptron: its estimator, its model, `fit` and `partial_fit`."""
