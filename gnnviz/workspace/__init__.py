"""Work that outlasts a session: the workspace file, what the app keeps, share links and exports."""
