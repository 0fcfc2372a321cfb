"""The shell, session state, figures and browser components."""
