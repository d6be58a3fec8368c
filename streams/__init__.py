"""The service: records, settings, the stages, the agents and the command line."""
