"""Times juml beside its peers. `make bench` runs it; see __main__.py."""
