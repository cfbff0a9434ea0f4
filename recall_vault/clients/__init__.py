"""The IDEs: install, uninstall, doctor, and the hook runner."""
