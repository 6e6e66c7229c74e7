"""Solvers behind the `conicsvm.conic.Backend` protocol, one module each."""
