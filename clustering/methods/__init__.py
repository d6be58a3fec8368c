"""The clustering methods, each a scikit-learn estimator."""
